import type { Effect } from "../../model/effect.js";
import type { Environment } from "../../model/site.js";
import type { Word } from "../../model/word.js";
import type { Reading } from "../../programs/intent.js";
import type { Disk } from "../files/disk.js";

/** The effects of a git or jj command that depend on the repository. */
export function repositoryEffects(
  { command }: Reading,
  _cwd: string | undefined,
  _disk: Disk,
  _variables: Environment = {},
): { effects: Effect[]; output?: Word } {
  return { effects: [{ kind: "run", command, why: "it acts on a repository" }] };
}
