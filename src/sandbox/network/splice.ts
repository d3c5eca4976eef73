import type { Socket } from "node:net";

/** Joins two connections. Either may finish sending and go on receiving. */
export function splice(a: Socket, b: Socket): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.allowHalfOpen = true;
    from.on("error", () => to.destroy()).on("close", () => to.destroySoon());
    from.pipe(to);
  }
}
