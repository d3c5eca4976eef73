import { existsSync, realpathSync } from "node:fs";
import { SallyportError } from "../model/errors.js";
import type { Environment } from "../model/site.js";

/** Where package managers put programs, and no agent writes unasked. */
const INSTALLED =
  /^(?:(?:\/usr(?:\/local)?)?\/s?bin|\/nix\/store\/[^/]+\/bin|(?:\/opt\/homebrew|\/usr\/local|\/home\/linuxbrew\/\.linuxbrew)\/Cellar\/.+\/bin)\/([^/]+)$/;

export const searchPath = (env: Environment): string[] =>
  (env.PATH ?? "").split(":").filter((directory) => directory.startsWith("/"));

/** The real path of an installed program. One of that name anywhere else, such as the workspace, is passed over. */
export function findInstalled(name: string, directories: readonly string[]): string | undefined {
  for (const directory of directories) {
    const path = `${directory}/${name}`;
    if (!existsSync(path)) continue;
    if (INSTALLED.test(path) && !path.includes("/../")) return path;
    const real = realpathSync.native(path);
    if (INSTALLED.exec(real)?.[1] === name) return real;
  }
  return undefined;
}

export const findSystemProgram = (name: string, env: Environment): string | undefined =>
  findInstalled(name, [...searchPath(env), "/usr/bin", "/bin"]);

/** A program that Sallyport itself runs, outside any sandbox. */
export function systemProgram(name: string, env: Environment): string {
  const path = findSystemProgram(name, env);
  if (path === undefined) throw new SallyportError("sandbox-failed", `${name} is not installed in a system directory.`);
  return path;
}
