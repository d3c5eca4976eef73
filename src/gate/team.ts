import { statSync } from "node:fs";
import { usage } from "../model/errors.js";
import type { Tier } from "../model/tier.js";
import { builtFile } from "../platform/install.js";
import type { Sql } from "../store/database.js";
import { getRecord, type RecordKey } from "../store/records.js";
import type { Request } from "../store/requests.js";

/** What the team's token allows this machine. The record is there for as long as the machine is joined. */
export interface Membership {
  readonly url: string;
  readonly role?: string;
  readonly tier?: Tier;
}

export const membershipKey: RecordKey = ["team", "membership"];

/** Holds when the team's daemon was last found to be away, and why. */
export const absenceKey: RecordKey = ["team", "absence"];

export interface Absence {
  readonly time: number;
  readonly why: string;
}

export const membershipOf = (sql: Sql): Promise<Membership | undefined> => getRecord<Membership>(sql, membershipKey);

/** On a team's queue, a machine's request has a fingerprint of the team's making, beside the one that its agent knows. */
export type TeamRequest = Request & { readonly localFingerprint?: string };

/** The fingerprint on the queue for one that a joined machine's agent quotes. Any other is returned as it is. */
export function queuedAs(requests: readonly TeamRequest[], id: string): string {
  if (requests.some(({ fingerprint }) => fingerprint.startsWith(id))) return id;
  const [first, ...others] = requests.filter(({ localFingerprint }) => localFingerprint === id);
  if (others.length === 0) return first?.fingerprint ?? id;
  throw usage(`Several machines wait with ${id}. Answer each in the inbox.`);
}

/** A running courier keeps this directory's time fresh. */
export const courierLock = (stateDir: string): string => `${stateDir}/courier.lock`;
export const COURIER_STALE_MS = 10_000;

/**
 * Sees that a courier runs: the background process that carries asks and ledger entries to the team's daemon, and
 * answers and policy back. No call waits for the network itself. Where one runs already, this costs one `stat`.
 */
export async function wakeCourier(stateDir: string): Promise<void> {
  const touched = statSync(courierLock(stateDir), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Date.now() - touched < COURIER_STALE_MS) return;
  const { spawn } = await import("node:child_process");
  spawn(process.execPath, [builtFile("sallyport.cjs"), "sync", "--background"], {
    cwd: "/",
    env: { ...process.env, SALLYPORT_HOME: stateDir },
    detached: true,
    stdio: "ignore",
  })
    // Entries and asks stay in the store, and the next call tries again.
    .on("error", () => undefined)
    .unref();
}
