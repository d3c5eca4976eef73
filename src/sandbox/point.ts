// The undo point around a shell call.
import type { Unsaved } from "../analysis/files/unsavable.js";
import { SallyportError } from "../model/errors.js";
import { isWithin } from "../platform/paths.js";
import type { PointOrder } from "../undo/due.js";
import type { OpenPoint } from "../undo/take.js";
import { converse } from "./linux/connect.js";
import type { Order } from "./order.js";

/** Each is a mount. */
const MAX_READ_ONLY = 200;

/** A helper is started only for a call that needs one anyway. */
async function openInHelper(order: Order, undo: PointOrder): Promise<OpenPoint | undefined> {
  const { site, env, confinement } = order;
  const starts = confinement.kind === "whole" || confinement.kind === "split";
  const { channel, reply } = (await converse(order, { kind: "point", order: undo, site, env }, starts)) ?? {};
  if (reply?.kind === "failed") throw new SallyportError("limit-reached", reply.message);
  if (!channel || reply?.kind !== "opened") return undefined;
  const { point, unsaved } = reply;
  async function close(): ReturnType<OpenPoint["close"]> {
    channel?.send({ kind: "close" });
    const closed = await channel?.receive();
    channel?.close();
    if (closed?.kind === "closed" || !point) return closed?.kind === "closed" ? closed.point : undefined;
    // The helper has been killed.
    return (await import("../undo/take.js")).closeAfterHelper(undo, site, env);
  }
  return { point, unsaved, close };
}

/** Throws where the call must not run. */
export async function pointBefore(order: Order): Promise<OpenPoint | undefined> {
  const { undo, site, env } = order;
  if (!undo) return undefined;
  const warm = site.platform === "linux" ? await openInHelper(order, undo) : undefined;
  if (warm) return warm;
  const { openPoint, scannerFor } = await import("../undo/take.js");
  // Watching spares the walk after the command.
  const scanner = scannerFor(undo, site, env, !undo.paths);
  const opened = await openPoint(undo, scanner).catch((error) => {
    scanner.forget();
    throw error;
  });
  return { ...opened, close: () => opened.close().finally(() => scanner.forget()) };
}

/** What the sandbox keeps as it is. Where there are too many, the directories around them. */
export function readOnlyFor({ site }: Order, unsaved: readonly Unsaved[]): Unsaved[] {
  let all = [...unsaved];
  const lift = ({ path, why }: Unsaved, depth: number): Unsaved => {
    const above = path.split("/").slice(0, depth).join("/");
    return { path: site.workspaces.find((each) => isWithin(path, each) && isWithin(each, above)) ?? above, why };
  };
  for (
    let depth = Math.max(0, ...all.map(({ path }) => path.split("/").length));
    all.length > MAX_READ_ONLY && depth > 1;
    depth--
  )
    all = [...new Map(all.map((each) => lift(each, depth)).map((each) => [each.path, each])).values()];
  return all;
}
