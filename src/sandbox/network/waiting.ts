// A connection that the sandbox would refuse can wait for a person. The process that runs the command has the way to
// reach one, so it listens on a socket in the state directory, and the helper puts the question there.
import { once } from "node:events";
import { closeSync, existsSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { ruleText, type Scope } from "../../model/policy.js";
import { textAt } from "../../platform/files.js";
import { randomId } from "../../platform/hash.js";
import { Turns } from "../../platform/turns.js";
import { Channel, socketIn } from "../channel.js";
import type { Order } from "../order.js";

/**
 * Resolves to whether the connection may go on. `signal` aborts when the command ends. `terminal` is the device of the
 * command's own terminal, where it has one that takes the person's keys.
 */
export type Asker = (needed: Scope, signal: AbortSignal, terminal?: string) => Promise<boolean>;

/** Code that tries host after host must not bury a person in questions. */
const MAX_QUESTIONS = 8;
/** Of a socket, on a Mac. */
const MAX_PATH_BYTES = 103;

/** Runs `work` on an order whose connections can wait for `ask`. */
export async function withAsker<Result>(
  order: Order,
  ask: Asker | undefined,
  work: (order: Order) => Promise<Result>,
): Promise<Result> {
  if (!ask || order.confinement.kind === "none") return work(order);
  const asker = `${order.site.stateDir}/sandbox/askers/${randomId()}`;
  if (order.site.platform !== "linux" && Buffer.byteLength(`${asker}/socket`) > MAX_PATH_BYTES) return work(order);
  const ended = new AbortController();
  const turns = new Turns();
  const server = createServer(async (socket) => {
    const channel = new Channel<Scope, boolean>(socket);
    const needed = await channel.receive();
    await turns.take(async () => {
      const isWanted = needed !== undefined && !ended.signal.aborted;
      channel.send(
        isWanted && (await ask(needed, ended.signal, textAt(`${asker}/terminal`)?.trim()).catch(() => false)),
      );
      channel.close();
    });
  });
  const { path, fd } = socketIn(asker);
  try {
    await once(server.listen(path), "listening");
    return await work({ ...order, asker });
  } finally {
    ended.abort(new Error("the command has ended"));
    server.close();
    await turns.idle();
    closeSync(fd);
    rmSync(asker, { recursive: true, force: true });
  }
}

async function put(asker: string, needed: Scope): Promise<boolean> {
  const { path, fd } = socketIn(asker);
  const channel = new Channel<boolean, Scope>(connect(path));
  channel.send(needed);
  return (await channel.receive().finally(() => closeSync(fd))) === true;
}

/** The questions of one command, as the helper keeps them. Each is put once, and its answer lasts as the command does. */
export class Questions {
  private readonly answers = new Map<string, Promise<boolean>>();

  constructor(private readonly asker: string | undefined) {}

  answerTo(needed: Scope): Promise<boolean> | undefined {
    const sending = needed.action === "read_url" && this.answers.get(ruleText({ ...needed, action: "write_url" }));
    return sending || this.answers.get(ruleText(needed));
  }

  /** Undefined where nobody can be asked. */
  ask(needed: Scope): Promise<boolean> | undefined {
    const { asker, answers } = this;
    if (asker === undefined || answers.size >= MAX_QUESTIONS || !existsSync(`${asker}/socket`)) return undefined;
    answers.set(ruleText(needed), put(asker, needed));
    return this.answerTo(needed);
  }
}
