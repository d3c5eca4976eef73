// The shims of asdf and mise obey files in the project, and those can name any directory as a tool's version.
import { dirname } from "node:path";
import { listAt, objectAt } from "../../model/data.js";
import { asObject, type JsonObject } from "../../model/json.js";
import { perObject } from "../../model/memory.js";
import type { Environment } from "../../model/site.js";
import { loadLate } from "../../platform/install.js";
import { shortPath, zoneOf } from "../../policy/places.js";
import type { Disk } from "../files/disk.js";
import { readSmallFile } from "../files/layout.js";
import { steers } from "../variables.js";
import type { Step } from "./step.js";

/** pyenv and its kin take only versions that they have installed. */
const SHIMS = /(?<!env)\/shims\/?$/;
const VERSION_FILE = /^\.(?:tool-versions|nvmrc|[\w-]+-version)$/;
const MISE_FILE = /^\.?mise(?:\.[\w.-]+)?\.toml$/;
const MISE_DIRS = ["mise", ".mise", ".config/mise"].flatMap((each) => [each, `${each}/conf.d`]);
const TEMPLATE = /\{[{%]/;
const NAMES_PATH = /path:|\.\.|(?:^|\s)\//;

const shimsOn = perObject(({ PATH = "" }: Environment) => PATH.split(":").filter((each) => SHIMS.test(each)));

const isPlainValue = (value: unknown): boolean => typeof value !== "object" && !TEMPLATE.test(String(value));
const isPlainVersion = (value: unknown): boolean => isPlainValue(value) && !NAMES_PATH.test(String(value));

/** Tasks run only when they are called. */
function isPlainMise({ tools, env = {}, settings, tasks: _, min_version: __, ...others }: JsonObject): boolean {
  const versions = Object.keys(asObject(tools)).flatMap((name) => listAt(tools, name));
  const { idiomatic_version_file_enable_tools: _tools, experimental: _on, ...odd } = objectAt(settings);
  return (
    Object.keys({ ...others, ...odd }).length === 0 &&
    versions.every(isPlainVersion) &&
    env === asObject(env) &&
    Object.entries(env).every(([name, value]) => isPlainValue(value) && !steers([name, String(value)]))
  );
}

function isPlain(path: string, disk: Disk): boolean {
  const real = disk.realPath(path);
  const text = disk.mayDiffer(real) ? undefined : readSmallFile(real);
  if (text === undefined) return false;
  if (!path.endsWith(".toml")) return isPlainVersion(text.replace(/#[^\n{]*$/gm, ""));
  try {
    return isPlainMise(loadLate<typeof import("smol-toml")>("smol-toml").parse(text.replace(/^\uFEFF/, "")));
  } catch {
    return false;
  }
}

function versionFilesIn(directory: string, disk: Disk): string[] {
  const among = (folder: string, isWanted: (name: string) => boolean): string[] =>
    disk.entries(folder).flatMap((name) => (isWanted(name.toLowerCase()) ? `${folder}/${name}` : []));
  const isConfig = (folder: string) => (name: string) =>
    name.endsWith(".toml") && (folder.endsWith(".d") || name.startsWith("config."));
  return [
    ...among(directory, (name) => VERSION_FILE.test(name) || MISE_FILE.test(name)),
    ...among(`${directory}/.config`, (name) => MISE_FILE.test(name)),
    ...MISE_DIRS.flatMap((folder) => among(`${directory}/${folder}`, isConfig(folder))),
  ];
}

/** Why a shim may start other code than its program. `path` is given where the command names one. */
export function doubtAboutShim(name: string, path: string | undefined, { cwd, trace }: Step): string | undefined {
  const { disk, context } = trace;
  const isShim =
    path === undefined
      ? shimsOn(context.env).some((directory) => disk.kindOf(`${directory}/${name}`) !== "missing")
      : SHIMS.test(dirname(path));
  if (!isShim) return undefined;
  if (cwd === undefined) return "is a shim, which obeys the files of a directory that is not known";
  for (let directory = disk.realPath(cwd); directory !== "/"; directory = dirname(directory)) {
    if (!["workspace", "temp"].includes(zoneOf(context.site, directory))) continue;
    const file = versionFilesIn(directory, disk).find((each) => !isPlain(each, disk));
    if (file) return `is a shim, and ${shortPath(context.site, file)} may have it start other code`;
  }
  return undefined;
}
