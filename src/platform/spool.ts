// How commands ended, left as files by processes that do not open the store. `collectOutcomes` records them.
import { mkdirSync } from "node:fs";
import { redactData } from "../model/redact.js";
import type { Ended } from "../model/withheld.js";
import { replaceFile } from "./files.js";

export interface Spooled extends Ended {
  /** The hash of the ledger entry that cleared the command. */
  readonly entry: string;
  /** What was withheld is already on the command's error output. */
  readonly isPrinted?: boolean;
}

export const spoolIn = (stateDir: string): string => `${stateDir}/outcomes`;

/** The command has run, so a full disk must not turn its result into a failure. Returns whether it was left. */
export function leaveOutcome(stateDir: string, outcome: Spooled): boolean {
  const path = `${spoolIn(stateDir)}/${Date.now()}-${process.hrtime.bigint()}-${process.pid}`;
  try {
    mkdirSync(spoolIn(stateDir), { recursive: true, mode: 0o700 });
    replaceFile(`${path}.json`, JSON.stringify({ ...outcome, withheld: redactData(outcome.withheld) }));
    return true;
  } catch {
    return false;
  }
}
