// Seatbelt cannot show one file in place of another, so variables point programs at the copies of the user's settings.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Environment } from "../../model/site.js";
import { nameFor, replaceFile, textAt } from "../../platform/files.js";
import { expandHome } from "../../platform/paths.js";
import type { Grounds } from "../grounds.js";
import { homeOf } from "../home-store.js";
import type { Mounts } from "../layout/mounts.js";

const SETTING_VARIABLES: readonly (readonly [file: RegExp, variable: string])[] = [
  [/\/\.condarc$/, "CONDARC"],
  [/\/\.gemrc$/, "GEMRC"],
  [/\/\.npmrc$/, "NPM_CONFIG_USERCONFIG"],
  [/\/go\/env$/, "GOENV"],
  [/\/pip\.conf$/, "PIP_CONFIG_FILE"],
  [/\/uv\.toml$/, "UV_CONFIG_FILE"],
];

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

/** Writes the harmless copies, and opens them to the sandbox. Each keeps its path, since the private home links to it. */
export function copySettings({ copied, profile: { site } }: Grounds, mounts: Mounts): Map<string, string> {
  const directory = `${homeOf(site)}/settings`;
  const copies = new Map(copied.map(({ path }) => [path, `${directory}/${nameFor(path)}`]));
  const shown = (path: string): string => copies.get(path) ?? path;
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  for (const { path, harmless } of copied) {
    const named = (value: string): string => resolve(dirname(path), expandHome(value, site.home));
    // One file may name another, which is as hidden.
    const text = harmless.replace(
      /^(\s*(?:path|excludesFile|attributesFile)\s*=\s*)"?(.+?)"?\s*$/gim,
      (_, key, value) => `${key}${JSON.stringify(shown(named(value)))}`,
    );
    if (textAt(shown(path)) !== text) replaceFile(shown(path), text);
    mounts.set(shown(path), { kind: "bind", isWritable: false });
  }
  return copies;
}

/** `directory` is one that the sandbox may read. */
export function settingVariables(
  grounds: Grounds,
  env: Environment,
  copies: ReadonlyMap<string, string>,
  directory: string,
): Environment {
  writeFileSync(
    `${directory}/gitconfig`,
    gitSettings(grounds, env, (path) => copies.get(path) ?? path),
  );
  const named = [...copies].flatMap(([path, copy]) =>
    SETTING_VARIABLES.filter(([file]) => file.test(path)).map(([, variable]) => [variable, copy]),
  );
  return { GIT_CONFIG_GLOBAL: `${directory}/gitconfig`, ...Object.fromEntries(named) };
}
