// How either sandbox tells of a contained command that is still running.
import { redact } from "../model/redact.js";
import { typedIn, withoutTyped } from "../model/typed.js";
import type { Order } from "./order.js";

export interface Started {
  readonly id: string;
  /** The hash of the ledger entry that cleared it. */
  readonly entry: string;
  /** With its secrets redacted. */
  readonly command: string;
  readonly cwd: string;
  readonly repository: string;
  /** ISO 8601. */
  readonly startedAt: string;
}

/** A contained command of which some process is still alive. */
export interface ContainedServer extends Started {
  /** The TCP ports that it listens on. */
  readonly ports: readonly number[];
  /** The paths of the Unix sockets that it has bound. */
  readonly sockets: readonly string[];
  /** As they are numbered outside the sandbox. */
  readonly pids: readonly number[];
}

export const startedFor = (id: string, order: Order, startedAt: Date): Started => ({
  id,
  entry: order.entry,
  command: redact(withoutTyped(order.script, typedIn(order.findings.map(({ effect }) => effect)))),
  cwd: order.cwd,
  repository: order.site.repository,
  startedAt: startedAt.toISOString(),
});
