import { basename, dirname } from "node:path";
import { perObject } from "../../model/memory.js";
import type { Environment, Site } from "../../model/site.js";
import { known } from "../../model/word.js";
import { isToolchain, zoneOf } from "../../policy/places.js";
import { absolutePath } from "./files.js";
import type { Step } from "./step.js";
import { doubtAboutShim } from "./version-files.js";

/** Which program a command word names. */
export interface Identity {
  /** The name to read its arguments by. */
  readonly name: string;
  /** `sure` is that program. `likely` may be other code, but its arguments count too. `unrelated` only shares a name. */
  readonly match: "sure" | "likely" | "unrelated";
  /** Where it is a file that the word names. */
  readonly path?: string;
  /** Why it is not `sure`, where it lies among the system's or a toolchain's programs. */
  readonly doubt?: string;
}

const PROJECT_TOOL = /\/(?:node_modules\/\.bin|\.?v?env\/bin|vendor\/bin)\/[^/]+$|\/(?:gradlew|mvnw)$/;

export function identify(word: string, step: Step): Identity {
  const identity = identifyByPlace(word, step);
  const doubt = identity.match === "sure" ? doubtAboutShim(identity.name, identity.path, step) : undefined;
  return doubt === undefined ? identity : { ...identity, match: "likely", doubt };
}

function identifyByPlace(word: string, step: Step): Identity {
  const { context, disk } = step.trace;
  if (!word.includes("/")) {
    const name = context.site.platform === "darwin" ? word.toLowerCase() : word;
    return { name, match: isShadowed(word, step) ? "likely" : "sure" };
  }
  const name = context.site.platform === "darwin" ? basename(word).toLowerCase() : basename(word);
  const path = absolutePath(known(word), step.cwd);
  if (path === undefined) return { name, match: "unrelated" };
  const real = disk.realPath(path);
  if (!isToolchain(context.site, real)) return { name, path, match: PROJECT_TOOL.test(path) ? "likely" : "unrelated" };
  const isInPlace = isToolchain(context.site, `${disk.realPath(dirname(path))}/${name}`.replace("//", "/"));
  return isInPlace ? { name, path, match: "sure" } : { name: basename(real), path, match: "likely" };
}

/** Where `which` finds a program, if it surely does. */
export function locate(name: string, { state, trace: { context, disk } }: Step): string | undefined {
  const directories = context.env.PATH?.split(":") ?? [];
  if (!/^\w[\w.+-]*$/.test(name) || state.variables.has("PATH") || directories.some((it) => !it.startsWith("/")))
    return undefined;
  return directories.map((directory) => `${directory}/${name}`).find((path) => disk.kindOf(path) === "file");
}

/** The directories on `PATH` that an agent may write to. */
const openDirectories = perObject((site: Site) =>
  perObject(
    ({ PATH }: Environment): readonly string[] =>
      PATH?.split(":").filter((each) => !each.startsWith("/") || ["workspace", "temp"].includes(zoneOf(site, each))) ??
      [],
  ),
);

function isShadowed(name: string, { trace: { context, disk }, cwd }: Step): boolean {
  return openDirectories(context.site)(context.env).some((directory) => {
    const path = absolutePath(known(`${directory || "."}/${name}`), cwd);
    return path === undefined || disk.entries(dirname(path)).includes(name);
  });
}
