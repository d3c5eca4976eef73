import type { Command, Effect } from "../../model/effect.js";
import type { Word } from "../../model/word.js";
import type { Intent } from "../../programs/intent.js";

export type FileIntent = Extract<
  Intent,
  { kind: "list" | "read" | "delete" | "own" | "write" | "search" | "transfer" }
>;
export type Transfer = Extract<Intent, { kind: "transfer" }>;

/** Where one intent is resolved. */
export interface IntentOrigin {
  /** Undefined where it is known only at run time. */
  readonly cwd: string | undefined;
  readonly command: Command | undefined;
}

/** A real path, and how it was named where a link made that differ. */
export interface Place {
  readonly path: string;
  readonly via?: string;
}

/** A path that is known only at run time. A redirection has no command, and no command rule may vouch for it. */
export function unclearPath({ text }: Word, { command }: IntentOrigin): Effect {
  return {
    kind: "run",
    command: command ?? { words: [text], unknown: [0], stem: 1, altered: "it opens a path known only at run time" },
    why: `the path ${text} is known only at run time`,
  };
}
