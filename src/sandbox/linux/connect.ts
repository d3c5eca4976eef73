import { spawn } from "node:child_process";
import { closeSync, existsSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { SallyportError } from "../../model/errors.js";
import type { Environment } from "../../model/site.js";
import { builtFile } from "../../platform/install.js";
import { Channel, socketIn } from "../channel.js";
import type { Order } from "../order.js";
import type { ContainedServer } from "../started.js";
import { type Entrance, helperDirectory, type Query, type Reply, type Request } from "./protocol.js";

const MAX_ATTEMPTS = 6;
const LISTING_MS = 5000;

export type HelperChannel = Channel<Reply, Request>;

function connectTo(directory: string): Promise<Socket | undefined> {
  const { path, fd } = socketIn(directory);
  return new Promise<Socket | undefined>((resolve) => {
    const socket: Socket = connect(path, () => resolve(socket)).once("error", () => resolve(undefined));
  }).finally(() => closeSync(fd));
}

/** Settles once the new helper is listening, or has left because another is. */
function startHelper(directory: string): Promise<void> {
  const helper = spawn(process.execPath, [builtFile("sandbox-helper.js"), "serve", directory], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "pipe"],
  });
  helper.unref();
  return new Promise((resolve, reject) => {
    helper
      .once("error", reject)
      .stdio[3]?.once("close", resolve)
      .on("data", () => undefined);
  });
}

/** Starts no helper. Where none is listening, there are no servers. */
export async function askHelper(directory: string, query: Query): Promise<readonly ContainedServer[]> {
  const socket = existsSync(`${directory}/socket`) ? await connectTo(directory) : undefined;
  if (!socket) return [];
  const channel: HelperChannel = new Channel(socket);
  // The gate must not wait for ever on a helper that hangs.
  if (query.kind === "list") socket.setTimeout(LISTING_MS, () => socket.destroy());
  channel.send(query);
  const reply = await channel.receive();
  channel.close();
  return reply?.kind === "servers" ? reply.servers : [];
}

/**
 * Sends the first message of a conversation to the repository's helper. One that is just leaving is replaced.
 * `meanwhile` is called each time that a helper has been given the request to work on.
 */
export async function converse(
  order: Order,
  request: Request,
  starts: boolean,
  meanwhile?: () => void,
): Promise<{ channel: HelperChannel; reply: Reply } | undefined> {
  const directory = helperDirectory(order);
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const socket = starts || existsSync(`${directory}/socket`) ? await connectTo(directory) : undefined;
    if (!socket && !starts) return undefined;
    if (!socket) {
      await startHelper(directory);
      continue;
    }
    const channel: HelperChannel = new Channel(socket);
    channel.send(request);
    meanwhile?.();
    const reply = await channel.receive();
    if (!reply || reply.kind === "failed") channel.close();
    if (reply) return { channel, reply };
  }
  return undefined;
}

/** Has the helper, started if need be, set a sandbox up. */
export async function prepare(
  order: Order,
  env: Environment,
  meanwhile?: () => void,
): Promise<{ channel: HelperChannel; id: string; entrance: Entrance }> {
  const { channel, reply } = (await converse(order, { kind: "prepare", order, env }, true, meanwhile)) ?? {};
  if (channel && reply?.kind === "prepared") return { channel, ...reply };
  if (reply?.kind === "failed")
    throw new SallyportError("sandbox-failed", `The sandbox did not start: ${reply.message}`);
  throw new SallyportError("sandbox-failed", "The sandbox's helper process did not start. Run sallyport doctor.");
}
