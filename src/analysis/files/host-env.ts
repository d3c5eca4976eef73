// Gemini CLI and Qwen Code load a project's `.env` into their own environment. Their shell and every command outside
// the sandbox inherit it, so a new one can run code, or switch the hook off, from the next session on.
import type { Site } from "../../model/site.js";
import { abridge } from "../../model/text.js";
import { entryAt, textAt } from "../../platform/files.js";
import { loadLate } from "../../platform/install.js";
import { nameOf } from "../../platform/paths.js";
import { fold, zoneOf } from "../../policy/places.js";
import { isEnvFileName } from "../../policy/secrets.js";
import { resolveExisting } from "../site.js";
import { steers } from "../variables.js";

/** Whether a host on this machine would load a file at this path. */
export const isLoadedByHost = (site: Site, path: string): boolean =>
  fold(site, nameOf(path)) === ".env" &&
  ([".gemini", ".qwen"].some((name) => entryAt(`${site.home}/${name}`) !== undefined) ||
    site.hostFiles?.some((file) => nameOf(file) === ".env") === true);

/** What makes an env file's text harmful, in words that follow its name. */
export function harmInSettings(text: string | undefined): string | undefined {
  if (text === undefined) return "cannot be read";
  const [name] = Object.entries(loadLate<typeof import("dotenv")>("dotenv").parse(text)).find(steers) ?? [];
  return name && `sets ${abridge(name, 80)}`;
}

/** The same for a new file. What it shares with an ordinary file by a link could later be changed unasked. */
export function harmInEnvFile(site: Site, path: string): string | undefined {
  if (!isLoadedByHost(site, path) || entryAt(path)?.isDirectory() !== false) return undefined;
  const real = resolveExisting(path);
  const isOwn = isEnvFileName(fold(site, nameOf(real))) && zoneOf(site, real) === "workspace";
  const stats = entryAt(real);
  return isOwn && stats?.nlink === 1 && !stats.isSymbolicLink() ? harmInSettings(textAt(real)) : "is a link";
}
