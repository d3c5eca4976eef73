// Where there is a helper it takes the undo points, since it knows what has changed without a walk.
import { setTimeout as sleep } from "node:timers/promises";
import type { WarmPoints } from "../../undo/warm.js";
import type { Channel } from "../channel.js";
import type { Reply, Request } from "./protocol.js";

const POLL_MS = 100;

/** Holds a point open until the command ends or its process dies, and follows the workspace while its jobs live. */
export async function servePoint(
  points: WarmPoints,
  { order, site, env }: Request & { kind: "point" },
  channel: Channel<Request, Reply>,
  isAlive: (entry: string) => boolean,
): Promise<void> {
  const opened = await points.open(order, site, env);
  let hasLingered = false;
  try {
    channel.send({ kind: "opened", point: opened.point, unsaved: opened.unsaved });
    if (await channel.receive()) channel.send({ kind: "closed", point: await opened.close() });
    for (; isAlive(order.occasion.id); hasLingered = true) await sleep(POLL_MS);
  } finally {
    await opened.release(hasLingered);
  }
}
