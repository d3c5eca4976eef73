import { dirname } from "node:path";
import { zoneOf } from "../../policy/places.js";
import type { Intent, Reading } from "../../programs/intent.js";
import { absolutePath } from "./files.js";
import type { Step } from "./step.js";

/**
 * A service read runs with the user's credentials, so it is no mere read where a file that an agent may write, such
 * as `.npmrc`, could send them to another host or start code.
 */
export function obeyingSettings(reading: Reading, step: Step): Reading {
  const { settings, intents, command } = reading;
  const file = settings && steeringFile(settings, intents, step);
  if (!file) return reading;
  const instead: Intent = { kind: settings.instead, why: `${command.words[0]} obeys ${file}` };
  return { ...reading, output: undefined, intents: intents.map((it) => (it.kind === "service-read" ? instead : it)) };
}

function steeringFile(
  { files, instead }: NonNullable<Reading["settings"]>,
  intents: readonly Intent[],
  step: Step,
): string | undefined {
  const { disk, context, effects } = step.trace;
  if (step.cwd === undefined || intents.some(({ kind }) => kind === "chdir"))
    return "the settings of another directory";
  if (instead === "run" && effects.some(({ kind }) => kind === "run")) return "settings that earlier code may write";
  const steers = (path: string, pattern: string): boolean => {
    if (disk.kindOf(path) === "missing") return false;
    const content = pattern === "" ? undefined : disk.contentOf(path);
    return content === undefined || new RegExp(pattern, "m").test(content);
  };
  const named = intents.flatMap((intent) =>
    intent.kind === "read" ? (absolutePath(intent.path, step.cwd) ?? []) : [],
  );
  const given = named.find((path) => files.some(({ pattern }) => steers(path, pattern)));
  if (given) return given;
  for (let directory = disk.realPath(step.cwd); directory !== "/"; directory = dirname(directory)) {
    if (!["workspace", "temp"].includes(zoneOf(context.site, directory))) continue;
    const found = files.find(({ name, pattern }) => steers(`${directory}/${name}`, pattern));
    if (found) return found.name;
  }
  return undefined;
}
