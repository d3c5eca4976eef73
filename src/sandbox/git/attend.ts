// Runs one of a line's git commands outside the sandbox, where it can write history, sign and use credentials.
import { spawn } from "node:child_process";
import { closeSync, existsSync, writeSync } from "node:fs";
import { withNewWorktrees } from "../../analysis/site.js";
import { SallyportError } from "../../model/errors.js";
import type { Environment, Site } from "../../model/site.js";
import { abridge, shellQuote } from "../../model/text.js";
import { innermost, textAt } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import { searchPath } from "../../platform/programs.js";
import { awaitsFetch, isUnreadCode } from "../../policy/confinement.js";
import { zoneOf } from "../../policy/places.js";
import { exitCodeOf } from "../child.js";
import { type Attended, contain } from "./contain.js";
import { withDetours } from "./detours.js";
import { type Invocation, pinned, readInvocation, withoutAlias } from "./invocation.js";
import { isCommand, type Line, makeDesk, removeDesk } from "./line.js";
import { withMessagesCopied } from "./message.js";
import { effectsNow, filesCheckedOut, MAX_QUOTED, notRun, objectionTo } from "./recheck.js";

/** Where a command came out of a sandbox, a byte here says that it is taken on. Otherwise it runs where it came from. */
const TAKEN_FD = 3;
/** These work in a sandbox, where only the index can be changed. */
const NEEDS_NO_HISTORY =
  /^(?:add|rm|mv|apply|restore|clean|read-tree|checkout-index|update-index|submodule (?:-\S+ )*foreach)\b/;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** The environment with no directory on `PATH` in which contained code could have put a program. */
function withSafePath(site: Site, env: Environment): Environment {
  const isSafe = (directory: string): boolean =>
    !isWithin(directory, site.stateDir) && !["workspace", "temp"].includes(zoneOf(site, directory));
  return { ...env, PATH: [...searchPath(env).filter(isSafe), "/usr/bin", "/bin"].join(":") };
}

function invocationOf({ order: { site } }: Line, args: readonly string[], given: Environment): Invocation {
  const env = withSafePath(site, given);
  const program = searchPath(env)
    .map((directory) => `${directory}/git`)
    .find((path) => existsSync(path));
  if (program === undefined) throw new SallyportError("not-found", "git is not installed.");
  return withoutAlias(readInvocation(program, args, process.cwd(), env));
}

function run(program: string, args: readonly string[], cwd: string, env: Environment): Promise<number> {
  const child = spawn(program, args, { cwd, env, stdio: "inherit" });
  for (const name of SIGNALS) process.on(name, () => child.kill(name));
  return exitCodeOf(child);
}

async function runAttended(
  line: Line,
  invocation: Invocation,
  args: readonly string[],
  given: Environment,
): Promise<number> {
  const { program, repository, globals, words, cwd } = invocation;
  if (!repository) return run(program, [...globals.flat(), ...words], cwd, invocation.env);
  const before = Object.fromEntries(
    Object.entries(given).filter(([name]) => /^(?:PATH|VISUAL|\w*EDITOR|GIT_(?:DIR|WORK_TREE|EXEC_PATH))$/.test(name)),
  );
  const desk = makeDesk<Attended>({ ...line, repository, words: ["git", ...args], before });
  try {
    const detoured = withDetours(desk, line, withMessagesCopied(desk, line, invocation), repository);
    return await run(program, detoured.args, cwd, detoured.env);
  } finally {
    removeDesk(desk);
  }
}

export const withSiteNow = <Data extends Line>(line: Data): Data => ({
  ...line,
  order: { ...line.order, site: withNewWorktrees(line.order.site) },
});

/** For a command in a part of the line that runs outside. */
export async function attend(line: Line, args: readonly string[], env: Environment): Promise<number> {
  const invocation = invocationOf(line, args, env);
  const effects = line.order.findings.map(({ effect }) => effect);
  // A program that the line names, such as gh, has git commands of its own. Unconfined code was asked about as such.
  const isJudged =
    !effects.some(isUnreadCode) && effects.some(({ command }) => command && isCommand(["git", ...args], command));
  const now = isJudged ? effectsNow : effects.some(awaitsFetch) ? filesCheckedOut : undefined;
  const objection = now && objectionTo(line, now(line, invocation));
  const own = isJudged ? "it" : abridge(["git", ...args].map(shellQuote).join(" "), MAX_QUOTED);
  if (objection !== undefined)
    throw notRun(`git ${invocation.words[0]}`, objection, `Send ${own} as a command of its own.`);
  return runAttended(line, invocation, args, env);
}

/** Between the two halves of a pull, which stops if this throws. */
export function checkFetched(attended: Attended, env: Environment): number {
  const fetched = textAt(`${attended.repository.gitDir}/FETCH_HEAD`) ?? "";
  const tips = [...fetched.matchAll(/^([\da-f]+)\t\t/gm)].map(([, commit = ""]) => commit);
  if (tips.length === 0) return 0;
  const objection = objectionTo(attended, filesCheckedOut(attended, invocationOf(attended, ["merge", ...tips], env)));
  if (objection === undefined) return 0;
  throw new SallyportError(
    "sandbox-failed",
    `git pull has fetched, and stopped. Taking that in would: ${objection}. ` +
      "To ask for it, send git merge FETCH_HEAD or git rebase FETCH_HEAD as a command of its own.",
  );
}

/** For a command that was called in a sandbox. It is taken on only where it writes a repository that the sandbox cannot. */
export async function attendFromSandbox(line: Line, args: readonly string[], env: Environment): Promise<number> {
  const found = invocationOf(line, args, env);
  const { repository } = found;
  const { guarded = [] } = line;
  const isGuarded = (path: string): boolean => innermost(guarded, path) !== undefined;
  const marker = `${repository?.root}/.git`;
  if (!repository || !guarded.includes(marker) || ![repository.gitDir, repository.commonDir].every(isGuarded)) return 0;
  const invocation = pinned(found, repository);
  const effects = effectsNow(line, found);
  const own = effects.find(({ kind }) => kind === "invoke")?.command;
  const writesHistory = effects.some(
    (effect) =>
      effect.kind === "write" &&
      effect.command?.words.join() === own?.words.join() &&
      [marker, repository.commonDir].some((directory) => isWithin(effect.path, directory)),
  );
  const objection = objectionTo(line, effects);
  if (!writesHistory || (objection !== undefined && NEEDS_NO_HISTORY.test(invocation.words.join(" ")))) return 0;
  writeSync(TAKEN_FD, "+");
  closeSync(TAKEN_FD);
  const advice =
    "Send it as a command of its own, or ask with: sallyport run --with 'write_file(.git/HEAD)' -- 'COMMAND'";
  if (objection !== undefined) throw notRun(`git ${invocation.words[0]}`, objection, advice);
  return runAttended(line, invocation, args, env);
}

/** For a command that git has started in another repository. One that code could have made is only looked at from inside. */
export async function attendNested(outer: Attended, args: readonly string[], env: Environment): Promise<number> {
  const invocation = invocationOf(outer, args, env);
  const { repository, words } = invocation;
  const isSubmodule = repository !== undefined && isWithin(repository.gitDir, outer.repository.commonDir);
  if (!isSubmodule && /^(?:status|diff)/.test(words[0] ?? "")) return contain(outer, "hook", ["git", ...args], env);
  return runAttended(outer, repository ? pinned(invocation, repository) : invocation, args, env);
}
