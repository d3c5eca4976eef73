import type { Order } from "../sandbox/order.js";
import { openPoint, scannerFor } from "./take.js";

export async function pointBefore({ undo, site, env }: Order): Promise<{ close(): Promise<string[]> }> {
  const point = undo && undo !== "none" ? await openPoint(undo, scannerFor(undo, site, env)) : undefined;
  return { close: async () => Promise.resolve(point?.close()).then(() => []) };
}
