// One git command as it is about to run: its words, and what git says of the repository and the settings that it would use.
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { splitAlias } from "../../analysis/git/aliases.js";
import type { Setting } from "../../analysis/git/client.js";
import { resolveExisting } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";

const TIMEOUT_MS = 30_000;
const TAKES_VALUE = /^(?:-[Cc]|--(?:git-dir|work-tree|namespace|config-env|attr-source|super-prefix))$/;

export interface Repository {
  readonly gitDir: string;
  readonly commonDir: string;
  readonly hooks: string;
  /** Absent for a bare one. */
  readonly root?: string;
}

export interface Invocation {
  readonly program: string;
  readonly env: Environment;
  /** After any `-C`. */
  readonly cwd: string;
  /** The other options before the subcommand, each with its value. */
  readonly globals: readonly (readonly string[])[];
  /** The subcommand and its arguments. */
  readonly words: readonly string[];
  readonly repository?: Repository;
  /** The last value of each key. */
  readonly settings: ReadonlyMap<string, Setting>;
}

export function ask({ program, env, cwd, globals }: Omit<Invocation, "settings">, ...args: string[]): string {
  const options = { cwd, env, encoding: "utf8", timeout: TIMEOUT_MS, maxBuffer: 2 ** 26 } as const;
  const { stdout, error } = spawnSync(program, [...globals.flat(), ...args], {
    ...options,
    stdio: ["ignore", "pipe", "ignore"],
  });
  if (error) throw error;
  return stdout;
}

export function readInvocation(program: string, args: readonly string[], start: string, env: Environment): Invocation {
  const words = [...args];
  const globals: string[][] = [];
  let cwd = start;
  while (words[0]?.startsWith("-") && words.length > 1) {
    const option = words.splice(0, TAKES_VALUE.test(words[0]) ? 2 : 1);
    if (option[0] === "-C") cwd = resolveExisting(resolve(cwd, option[1] ?? ""));
    else globals.push(option);
  }
  const bare = { program, env, cwd, globals, words };
  const places = ask(
    bare,
    "rev-parse",
    "--absolute-git-dir",
    "--git-common-dir",
    "--git-path",
    "hooks",
    "--show-toplevel",
  );
  const [gitDir, commonDir, hooks, root] = places
    .split("\n")
    .filter(Boolean)
    .map((path) => resolve(cwd, path));
  const fields = ask(bare, "config", "--list", "--show-scope", "-z").split("\0");
  const settings = new Map<string, Setting>();
  for (let index = 0; index + 1 < fields.length; index += 2) {
    const [, key = "", value = "true"] = /^([^\n]*)(?:\n(.*))?$/s.exec(fields[index + 1] ?? "") ?? [];
    settings.set(key, { key, value, isForeign: fields[index] !== "global" && fields[index] !== "system" });
  }
  const repository =
    gitDir && commonDir && hooks ? { gitDir, commonDir: resolveExisting(commonDir), hooks, root } : undefined;
  return { ...bare, repository, settings };
}

/** With an alias for another git command replaced by that command. */
export function withoutAlias(invocation: Invocation): Invocation {
  const [name = "", ...rest] = invocation.words;
  const alias = invocation.settings.get(`alias.${name.toLowerCase()}`)?.value;
  if (!alias || /^\s*[!-]/.test(alias) || ask(invocation, "--list-cmds=main").split("\n").includes(name))
    return invocation;
  return { ...invocation, words: [...splitAlias(alias).map(({ text }) => text), ...rest] };
}

/** Bound to the repository that was found, whatever appears on the disk from now on. */
export function pinned(invocation: Invocation, { gitDir, root }: Repository): Invocation {
  const env = { ...invocation.env, GIT_DIR: gitDir, GIT_WORK_TREE: root };
  return {
    ...invocation,
    env,
    globals: invocation.globals.filter(([name = ""]) => !/^--(?:git-dir|work-tree)/.test(name)),
  };
}
