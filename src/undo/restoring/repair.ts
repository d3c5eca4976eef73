import type { Change, Value } from "./change.js";

/**
 * `keep`: it should go back, and cannot. `leave`: it is not, or may not be, the command's. `rebuild`: it is build
 * output or a dependency folder, and is not saved.
 */
export type Action = "restore" | "revert" | "remove" | "keep" | "leave" | "rebuild";

export interface Repair extends Pick<Change, "path" | "git" | "snapshot" | "number"> {
  readonly action: Action;
  /** What it was before the command, what the command left, and what it is now. */
  readonly target: Value;
  readonly made: Value;
  readonly now: Value;
  readonly why?: string;
  /** Someone else has changed it too, or may have. `--force` takes it back all the same. */
  readonly isDisputed?: boolean;
}

export const isCarriedOut = ({ action }: Repair): boolean =>
  action === "restore" || action === "revert" || action === "remove";
