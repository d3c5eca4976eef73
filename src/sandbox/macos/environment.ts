// Seatbelt cannot show one file in place of another, so variables point programs at the copies.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Environment } from "../../model/site.js";
import type { Withheld } from "../../model/withheld.js";
import { entryAt, nameFor } from "../../platform/files.js";
import { builtFile } from "../../platform/install.js";
import { expandHome } from "../../platform/paths.js";
import type { Grounds } from "../grounds.js";
import { homeOf } from "../home-store.js";
import type { Mounts } from "../layout/mounts.js";
import type { Order } from "../order.js";
import type { KeptBack } from "../secrets/kept-back.js";
import { unreadableEnvFile } from "../secrets/notes.js";
import { accessIn } from "./profile.js";

type Variables = Record<string, string>;

const SETTING_VARIABLES: readonly (readonly [file: RegExp, variable: string])[] = [
  [/\/\.condarc$/, "CONDARC"],
  [/\/\.gemrc$/, "GEMRC"],
  [/\/\.npmrc$/, "NPM_CONFIG_USERCONFIG"],
  [/\/go\/env$/, "GOENV"],
  [/\/pip\.conf$/, "PIP_CONFIG_FILE"],
  [/\/uv\.toml$/, "UV_CONFIG_FILE"],
];

/** The caches that a variable can move with no effect on the project's files. */
// biome-ignore format: a table
const CACHE_VARIABLES = [
  "BUN_INSTALL_CACHE_DIR", "CCACHE_DIR", "CLANG_MODULE_CACHE_PATH", "COMPOSER_CACHE_DIR", "DENO_DIR", "GOCACHE",
  "GOLANGCI_LINT_CACHE", "npm_config_cache", "npm_config_devdir", "PIP_CACHE_DIR", "UV_CACHE_DIR",
];

const TELL_EVERY_MS = 60 * 60_000;

/** Git stops at a settings file that it cannot read, so it gets one that leads to the harmless copies alone. */
function gitSettings({ settings, profile }: Grounds, env: Environment, shown: (path: string) => string): string {
  const { home } = profile.site;
  const present = (paths: readonly string[]): string[] =>
    paths.filter((path) => settings.some((each) => each.path === path));
  const line = (section: string, key: string, path: string): string =>
    `[${section}]\n${key} = ${JSON.stringify(shown(path))}\n`;
  const configs = env.GIT_CONFIG_GLOBAL
    ? [env.GIT_CONFIG_GLOBAL]
    : [`${home}/.config/git/config`, `${home}/.gitconfig`];
  return [
    ...present([`${home}/.config/git/ignore`]).map((path) => line("core", "excludesFile", path)),
    ...present([`${home}/.config/git/attributes`]).map((path) => line("core", "attributesFile", path)),
    ...present(configs).map((path) => line("include", "path", path)),
  ].join("");
}

/** Writes the harmless copies of the user's settings into `directory`. */
export function settingVariables(grounds: Grounds, env: Environment, directory: string): Variables {
  const { copied, profile } = grounds;
  const shown = (path: string): string =>
    copied.some((each) => each.path === path) ? `${directory}/${nameFor(path)}` : path;
  const variables: Variables = { GIT_CONFIG_GLOBAL: `${directory}/gitconfig` };
  writeFileSync(`${directory}/gitconfig`, gitSettings(grounds, env, shown));
  for (const { path, harmless } of copied) {
    const named = (value: string): string => resolve(dirname(path), expandHome(value, profile.site.home));
    // One file may name another, which is as hidden.
    const text = harmless.replace(
      /^(\s*(?:path|excludesFile|attributesFile)\s*=\s*)"?(.+?)"?\s*$/gim,
      (_, key, value) => `${key}${JSON.stringify(shown(named(value)))}`,
    );
    writeFileSync(shown(path), text);
    const [, variable] = SETTING_VARIABLES.find(([file]) => file.test(path)) ?? [];
    if (variable) variables[variable] = shown(path);
  }
  return variables;
}

/** Tools keep their caches in `directory`, unless the user has put one where code may write. */
export function cacheVariables(env: Environment, mounts: Mounts, directory: string): Variables {
  const moved = CACHE_VARIABLES.filter((name) => accessIn(mounts, env[name] ?? "") !== "write");
  return Object.fromEntries(moved.map((name) => [name, `${directory}/${name.toLowerCase()}`]));
}

/** Gives Node programs the copies of env files, and sends their `fetch` through the proxy. */
export function nodeVariables(copies: ReadonlyMap<string, string>, env: Environment, mounts: Mounts): Variables {
  const loaded = [...(env.HTTPS_PROXY ? ["fetch.cjs"] : []), ...(copies.size > 0 ? ["env-files.cjs"] : [])];
  for (const path of [...loaded, "fetch-agent.cjs"].map(builtFile))
    if (accessIn(mounts, path) === "hidden") mounts.set(path, { kind: "bind", isWritable: false });
  const options = loaded.map((name) => `--require=${JSON.stringify(builtFile(name))}`);
  return {
    NODE_OPTIONS: [...options, env.NODE_OPTIONS ?? ""].join(" ").trim(),
    SALLYPORT_ENV_FILES: JSON.stringify([...copies]),
  };
}

/** By hidden env file, its copy with stand-ins. */
export function copiesOfEnvFiles(keptBack: KeptBack, mounts: Mounts): Map<string, string> {
  return new Map(
    [...mounts].flatMap(([path, { kind }]) => {
      const copy = kind === "blocked" ? keptBack.copyOf(path) : undefined;
      return copy === undefined ? [] : [[path, copy] as const];
    }),
  );
}

/** A program that passes over an env file which it cannot read leaves no trace, so the agent is told now and then. */
export function unreadEnvFiles({ site, cwd, findings }: Order, copies: ReadonlyMap<string, string>): Withheld[] {
  const unread = [...copies].filter(
    ([path, copy]) => [cwd, site.root].includes(dirname(path)) && !entryAt(copy)?.atimeMs,
  );
  const mark = `${homeOf(site)}/told-of-env-files`;
  const isDue = Date.now() - (entryAt(mark)?.mtimeMs ?? 0) > TELL_EVERY_MS;
  if (unread.length === 0 || !isDue || !findings.some(({ effect }) => effect.kind === "run")) return [];
  mkdirSync(dirname(mark), { recursive: true, mode: 0o700 });
  writeFileSync(mark, "told");
  return unread.map(([path]) => unreadableEnvFile(site, path));
}
