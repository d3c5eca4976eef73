import { existsSync, mkdirSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { findCheckout, resolveExisting } from "../analysis/site.js";
import type { Environment, Site } from "../model/site.js";
import { isWithin } from "../platform/paths.js";
import { searchPath } from "../platform/programs.js";
import { CACHE_DIRS, TOOLCHAIN_DIRS, zoneOf } from "../policy/places.js";
import type { Toolbox } from "../policy/profile.js";
import { CODE_CACHE_NAMES } from "../policy/protected.js";

// biome-ignore format: a table
const TOOLCHAIN_VARIABLES = [
  "ANDROID_HOME", "ASDF_DATA_DIR", "BUN_INSTALL", "CARGO_HOME", "CONDA_PREFIX", "DOTNET_ROOT", "FNM_DIR", "GEM_HOME",
  "GOROOT", "JAVA_HOME", "MISE_DATA_DIR", "NVM_DIR", "PNPM_HOME", "PYENV_ROOT", "RBENV_ROOT", "RUSTUP_HOME",
  "SDKMAN_DIR", "VIRTUAL_ENV", "VOLTA_HOME",
];

// biome-ignore format: a table
const CACHE_VARIABLES = [
  "CARGO_TARGET_DIR", "CCACHE_DIR", "GOCACHE", "GOMODCACHE", "NPM_CONFIG_CACHE", "PIP_CACHE_DIR", "UV_CACHE_DIR",
  "YARN_CACHE_FOLDER", "npm_config_cache",
];

/** What the programs in a `bin` directory load from beside it. */
const BESIDE_BIN = ["include", "lib", "lib64", "libexec", "pyvenv.cfg"];

/** The values of these variables that are absolute paths. */
export const pathsIn = (env: Environment, names: readonly string[]): string[] =>
  names.flatMap((name) => (env[name]?.startsWith("/") ? resolve(env[name]) : []));

/** The installation that a directory on `PATH` belongs to. */
function installationOf(directory: string): string[] {
  const known = TOOLCHAIN_DIRS.find((name) => name.startsWith(".") && `${directory}/`.includes(`/${name}/`));
  if (known !== undefined) return [directory.slice(0, `${directory}/`.indexOf(`/${known}/`) + known.length + 1)];
  // Its programs are links into the packages beside it.
  if (directory.endsWith("/node_modules/.bin")) return [dirname(directory)];
  if (!/^(?:s?bin|shims)$/.test(basename(directory))) return [];
  const hasLibraries = existsSync(`${directory}/../lib`);
  return [directory, ...(hasLibraries ? BESIDE_BIN.map((name) => resolve(directory, "..", name)) : [])];
}

const isOutOfSight = (site: Site, path: string): boolean => ["home", "elsewhere"].includes(zoneOf(site, path));

const existing = (names: readonly string[]): string[] => [...new Set(names)].filter((name) => existsSync(name));

/** None may be, or hold, home or a workspace. */
function realPaths(site: Site, names: readonly string[]): string[] {
  const isTooWide = (path: string): boolean => [site.home, ...site.workspaces].some((each) => isWithin(each, path));
  return [...new Set(names.map(resolveExisting))].filter((path) => !isTooWide(path));
}

function cacheNames(site: Site, env: Environment): string[] {
  const [cargo] = pathsIn(env, ["CARGO_HOME"]);
  const [xdg] = pathsIn(env, ["XDG_CACHE_HOME"]);
  return [
    ...CACHE_DIRS.map((name) => `${site.home}/${name}`),
    ...CACHE_DIRS.flatMap((name) => (xdg && name.startsWith(".cache/") ? xdg + name.slice(".cache".length) : [])),
    ...(cargo ? [`${cargo}/git`, `${cargo}/registry`] : []),
    ...pathsIn(env, CACHE_VARIABLES),
  ];
}

/** The caches of code in the temp that programs use. Each tool works without its own where it cannot write there. */
export const codeCaches = (env: Environment): string[] =>
  CODE_CACHE_NAMES.map((name) => `${pathsIn(env, ["TMPDIR"])[0] ?? "/tmp"}/${name}`);

/**
 * A tool cannot make its own cache in a read-only directory, so the missing ones of installed tools are made here.
 * A cache of code must exist to be kept read-only.
 */
export function makeCaches(site: Site, env: Environment): void {
  const toolchains = [...TOOLCHAIN_DIRS.map((name) => `${site.home}/${name}`), ...pathsIn(env, ["CARGO_HOME"])];
  const always = [`${site.home}/.npm`, ...pathsIn(env, CACHE_VARIABLES), ...codeCaches(env)];
  for (const cache of [...cacheNames(site, env), ...codeCaches(env)]) {
    if (!always.includes(cache) && !toolchains.some((each) => isWithin(cache, each) && existsSync(each))) continue;
    try {
      mkdirSync(cache, { recursive: true });
    } catch {
      // The tool could not have made it either.
    }
  }
}

export function findToolbox(site: Site, env: Environment): Toolbox {
  const onPath = [...searchPath(env), dirname(process.execPath)].map((directory) => resolve(directory));
  const known = existing(TOOLCHAIN_DIRS.map((name) => `${site.home}/${name}`));
  const found = existing([...onPath.flatMap(installationOf), ...pathsIn(env, TOOLCHAIN_VARIABLES)]);
  const caches = existing(cacheNames(site, env));
  const checkout = findCheckout(site.root);
  return {
    toolchains: [
      ...realPaths(site, known),
      ...realPaths(site, found).filter((path) => isOutOfSight(site, path)),
      process.execPath,
    ],
    caches: realPaths(site, caches),
    gitDir: checkout?.root === site.root ? checkout.commonDir : undefined,
    names: [...known, ...found, ...caches],
  };
}
