// Runs in the sandbox a hook, a filter or a step that git has started outside it.
import { writeSync } from "node:fs";
import { resolve } from "node:path";
import type { Environment } from "../../model/site.js";
import { shellQuote } from "../../model/text.js";
import type { Finding } from "../../model/verdict.js";
import { noteOn } from "../../model/withheld.js";
import { innermost } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import { leaveOutcome } from "../../platform/spool.js";
import { carryOut } from "../carry-out.js";
import type { Order } from "../order.js";
import type { Started } from "./detours.js";
import type { Repository } from "./invocation.js";
import { isCommand, type Line } from "./line.js";
import { containStepsIn } from "./steps.js";

/** One git command that is running. */
export interface Attended extends Line {
  readonly repository: Repository;
  /** As the line has them. */
  readonly words: readonly string[];
  /** The variables that were changed for git, as they were. */
  readonly before: Environment;
}

/** The files that git asks a hook or an editor to fill in. */
const HANDED_OVER =
  /\/(?:[A-Z_]+MSG|EDIT_DESCRIPTION|rebase-merge\/(?:git-rebase-todo|message)|rebase-apply\/final-commit)$/;

/** A hook gets what was asked for by `--with`, and none of git's own leave. A step may call the line's other git commands. */
function findingsFor(
  { order: { findings, site }, words, repository: { root, commonDir } }: Attended,
  what: Started,
): Finding[] {
  const kept = findings.filter(({ effect }) =>
    what === "step"
      ? !effect.command || !isCommand(words, effect.command)
      : effect.kind === "run"
        ? effect.startedByGit
        : !effect.command && effect.kind !== "secret",
  );
  const outside = root === undefined || innermost(site.workspaces, root) ? [] : [root, commonDir];
  const reads = outside.map((path): Finding => {
    const reason = "the repository whose hook this is";
    return {
      effect: { kind: "read", path, tree: "surveyed" },
      decision: "allow",
      required: "read-only",
      cause: "sandbox",
      reason,
    };
  });
  return [...kept, ...reads];
}

export async function contain(
  attended: Attended,
  what: Started,
  argv: readonly string[],
  given: Environment,
): Promise<number> {
  const { repository, variables = {}, before } = attended;
  const cwd = process.cwd();
  const files = argv
    .map((word) => resolve(cwd, word))
    .filter((path) => isWithin(path, repository.gitDir) && HANDED_OVER.test(path));
  const index = given.GIT_INDEX_FILE && resolve(cwd, given.GIT_INDEX_FILE);
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${shellQuote(value)} `);
  const order: Order = {
    ...attended.order,
    script: `${assignments.join("")}exec ${argv.map(shellQuote).join(" ")}`,
    cwd,
    confinement: { kind: "whole" },
    findings: findingsFor(attended, what),
    startedByGit: { index, files },
  };
  const isFound = given.GIT_DIR === repository.gitDir && cwd === repository.root;
  const env = isFound ? { ...given, GIT_DIR: before.GIT_DIR, GIT_WORK_TREE: before.GIT_WORK_TREE } : given;
  try {
    const { exitCode, withheld = [] } = await carryOut(order, env, { streams: "inner", tellsWithheld: true });
    if (withheld.length > 0) {
      leaveOutcome(order.site.stateDir, { entry: order.entry, isPrinted: true, withheld });
      writeSync(2, noteOn(withheld));
    }
    return exitCode;
  } finally {
    files.filter((path) => path.endsWith("-todo")).forEach(containStepsIn);
  }
}
