import { SallyportError } from "../model/errors.js";

export const DAEMON_LIMITS = {
  /** One POST body or WebSocket message. */
  bodyBytes: 4 * 2 ** 20,
  batch: 256,
  connections: 1024,
  /** These two are for each token's name, so that no agent crowds the others out. */
  sockets: 256,
  callsInFlight: 256,
  /** What may wait to be sent to a WebSocket client that does not read. */
  backlogBytes: 32 * 2 ** 20,
  waitMs: 60 * 60 * 1000,
} as const;

/** Counts what each name holds at once. */
export class Quota {
  private readonly held = new Map<string, number>();

  constructor(
    private readonly limit: number,
    private readonly what: string,
  ) {}

  /** Returns how to give it back. */
  take(name: string): () => void {
    const count = this.held.get(name) ?? 0;
    if (count >= this.limit) {
      throw new SallyportError("limit-reached", `This token is at its limit of ${this.limit} ${this.what}.`);
    }
    this.held.set(name, count + 1);
    return () => void this.held.set(name, (this.held.get(name) ?? 1) - 1);
  }
}
