// Settings and scripts by which git, running outside the sandbox, starts the repository's code inside it.
import { mkdirSync, symlinkSync } from "node:fs";
import { isContainable, isHarmlessValue } from "../../analysis/git/code.js";
import type { Environment } from "../../model/site.js";
import { shellQuote } from "../../model/text.js";
import { entryAt, namesIn, textAt } from "../../platform/files.js";
import { CLIENT_HOOKS } from "../../policy/protected.js";
import { ask, type Invocation, type Repository } from "./invocation.js";
import { entryCommand, type Line, writeScript } from "./line.js";
import { containStepsIn, STEP_SHELL, withSteps } from "./steps.js";

/** A `step` is a command of the line's own, such as `rebase --exec` is given. */
export type Started = "hook" | "step";

/** They report or change where the hooks are, and start none. */
const ABOUT_HOOKS = /^(?:config|rev-parse|lfs (?:install|uninstall|update|env))\b/;
/** All that husky puts in a hook. It does nothing unless there is a script of its name one level up. */
const HUSKY_STUB = '#!/usr/bin/env sh\n. "$(dirname "$0")/h"';
const EDITORS = ["GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "VISUAL", "EDITOR"];

const containing = (desk: string, what: Started, ...words: string[]): string =>
  `${entryCommand("contain", desk, what, ...words)} "$@"`;

/** Git LFS needs the user's credentials, so its part of a hook is left out inside, and done afterwards. */
function withLfsPush(desk: string, program: string, run: string): string[] {
  const refs = shellQuote(`${desk}/pushed`);
  const lfs = `exec ${shellQuote(program)} lfs pre-push "$@" <${refs}`;
  return [`cat >${refs}`, `GIT_LFS_SKIP_PUSH=1 ${run} <${refs} || exit`, lfs];
}

function hookDetours(desk: string, { program, words }: Invocation, { hooks, root }: Repository): string[] {
  if (ABOUT_HOOKS.test(words.join(" "))) return [];
  mkdirSync(`${desk}/hooks`);
  // The command itself may check out hooks that are kept in the work tree.
  const mayArrive = root !== undefined && hooks.startsWith(`${root}/`) && !hooks.startsWith(`${root}/.git/`);
  for (const name of CLIENT_HOOKS.filter((each) => mayArrive || entryAt(`${hooks}/${each}`))) {
    const hook = `${hooks}/${name}`;
    const script = textAt(hook) === HUSKY_STUB ? `${hooks}/../${name}` : hook;
    const run = containing(desk, "hook", hook);
    const pushesLfs = name === "pre-push" && /^[^#\n]*\bgit[ -]lfs pre-push\b/m.test(textAt(script) ?? "");
    const guard = `[ -x ${shellQuote(hook)} ] && [ -f ${shellQuote(script)} ] || exit 0`;
    writeScript(`${desk}/hooks/${name}`, guard, ...(pushesLfs ? withLfsPush(desk, program, run) : [run]));
  }
  return [`core.hooksPath=${desk}/hooks`];
}

/** A value for the setting that runs `command` contained. Git fills in `%f` and its like, or else appends arguments. */
function detourFor(path: string, desk: string, key: string, command: string): string {
  if (/^gpg\..*program$/s.test(key)) return writeScript(path, containing(desk, "hook", command));
  const hasPlaceholders = /^(?:filter|merge)\./.test(key);
  const placeholders: string[] = [];
  const script = hasPlaceholders
    ? command.replace(/(["']?)(%[fOABLPSXY])\1|%%/g, (_, __, name) => (name ? `"\${${placeholders.push(name)}}"` : "%"))
    : `${command} "$@"`;
  return [shellQuote(writeScript(path, containing(desk, "hook", "sh", "-c", script, "sh"))), ...placeholders].join(" ");
}

function programDetours(desk: string, { settings }: Invocation): string[] {
  return [...settings.values()]
    .filter((setting) => setting.isForeign && isContainable(setting.key) && !isHarmlessValue(setting))
    .flatMap(({ key, value }, index) => {
      if (key === "core.hookspath") return [];
      if (key.includes("=")) throw new Error(`the setting ${key} names a program, and cannot be overridden`);
      return `${key}=${key === "core.fsmonitor" ? "false" : detourFor(`${desk}/program-${index}`, desk, key, value)}`;
    });
}

/** Git starts itself for each half of a pull, and in submodules and nested repositories, which have hooks of their own. */
function ownPrograms(desk: string, invocation: Invocation, root: string | undefined): string {
  const real = ask({ ...invocation, globals: [] }, "--exec-path").trim();
  const directory = `${desk}/programs`;
  mkdirSync(directory);
  for (const name of namesIn(real)) if (name !== "git") symlinkSync(`${real}/${name}`, `${directory}/${name}`);
  const git = `${shellQuote(invocation.program)} "$@"`;
  const afterFetch = `if [ "$1" = fetch ]; then ${git} && ${entryCommand("fetched", desk)}; exit; fi`;
  writeScript(
    `${directory}/git`,
    `if [ "$GIT_DIR" = .git ] || [ -e .git ] && [ "$(pwd -P)" != ${shellQuote(root ?? "")} ]; then`,
    `  ${entryCommand("nested", desk)} "$@"; exit`,
    "fi",
    ...(invocation.words[0] === "pull" ? [afterFetch] : []),
    `exec ${git}`,
  );
  return directory;
}

/** The arguments and environment with which the command starts nothing of the repository's outside the sandbox. */
export function withDetours(
  desk: string,
  { variables = {} }: Line,
  invocation: Invocation,
  repository: Repository,
): { args: string[]; env: Environment } {
  const shell = writeScript(`${desk}/step`, containing(desk, "step", "sh"));
  if (invocation.words[0] === "rebase") containStepsIn(`${repository.gitDir}/rebase-merge/git-rebase-todo`);
  const settings = [...hookDetours(desk, invocation, repository), ...programDetours(desk, invocation)];
  const editors = EDITORS.flatMap((name) => {
    const value = variables[name];
    if (value === undefined) return [];
    return [[name, /^(?:true|:)$/.test(value) ? value : detourFor(`${desk}/${name}`, desk, name, value)]];
  });
  const own = { GIT_EXEC_PATH: ownPrograms(desk, invocation, repository.root), [STEP_SHELL]: shell };
  return {
    args: [
      ...invocation.globals.flat(),
      ...settings.flatMap((each) => ["-c", each]),
      ...withSteps(invocation.words, shell),
    ],
    env: { ...invocation.env, ...Object.fromEntries(editors), ...own },
  };
}

/** The environment that git has handed on, less the detours. `before` is what the command itself was given. */
export function withoutDetours(desk: string, env: Environment, before: Environment): Environment {
  const settings = env.GIT_CONFIG_PARAMETERS?.match(/(?:'[^']*'|\\.|=)+/gs) ?? [];
  const name = desk.slice(desk.lastIndexOf("/"));
  const GIT_CONFIG_PARAMETERS = settings.filter((setting) => !setting.includes(name)).join(" ") || undefined;
  const restored = [...EDITORS, "GIT_EXEC_PATH", STEP_SHELL].filter((each) => env[each]?.includes(name));
  return {
    ...env,
    ...Object.fromEntries(restored.map((each) => [each, before[each]])),
    GIT_CONFIG_PARAMETERS,
    PATH: before.PATH,
  };
}
