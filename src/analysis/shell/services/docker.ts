// Whose containers a docker command changes, and whether they reach into this machine.

import { basename, dirname } from "node:path";
import { listAt, textAt, valueAt } from "../../../model/data.js";
import type { Destruction } from "../../../model/effect.js";
import { known, type Word } from "../../../model/word.js";
import { expandHome, pathFrom } from "../../../platform/paths.js";
import { zoneOf } from "../../../policy/places.js";
import { isProtected } from "../../../policy/protected.js";
import { isSecret } from "../../../policy/secrets.js";
import { possibly, valueMark } from "../../../programs/destruction.js";
import { hasOption, type Invocation, optionsNamed, valuesOf } from "../../../programs/invocation.js";
import { isPrivilege } from "../../../programs/readers/containers.js";
import {
  type Change,
  documentsOf,
  isRedirected,
  optionText,
  type Resolved,
  type Resolver,
  type Surroundings,
  UNKNOWN,
} from "./surroundings.js";

const PROJECT = ["this-project"];
const COMPOSE_FILES = ["compose", "docker-compose"].flatMap((name) =>
  ["", ".override"].flatMap((kind) => [`${name}${kind}.yaml`, `${name}${kind}.yml`]),
);
const MAX_COMPOSE_FILES = 20;
const UNSEEN_MOUNT = "gives the container files of this machine";

const mounts = (path: string): string => `gives the container ${path} of this machine`;

/** Whether a path is the project's to give to a container. With no surroundings it lies on another host. */
function isOwnPath(here: Surroundings | undefined, path: string, from = here?.cwd): boolean {
  if (/^\/etc\/(?:localtime|timezone)$/.test(path)) return true;
  if (!here || from === undefined) return /^\.(?:$|\/(?!.*\.\.))/.test(path);
  const { disk, context } = here.step.trace;
  const { site } = context;
  const real = disk.realPath(pathFrom(from, expandHome(path, site.home)));
  const zone = site.tempDirs.includes(real) ? "shared" : zoneOf(site, real);
  return (zone === "workspace" || zone === "temp") && !isSecret(site, real) && !isProtected(site, real);
}

/** The path of this machine in `SOURCE:TARGET`. A bare name is a volume. */
const boundPath = (volume: string): string | undefined => /^([./~$][^:]*|[^:]*\/[^:]*):/.exec(volume)?.[1];

/** The mounts of `docker run` that lie outside the project. */
export function mountsOutside(call: Invocation, here?: Surroundings): Destruction[] {
  return optionsNamed(call, "--volume", "--mount").flatMap((option): Destruction[] => {
    const { value, names } = option;
    if (value?.kind !== "known") return value ? [possibly(UNSEEN_MOUNT)] : [];
    const paths = names.includes("--mount")
      ? [...value.text.matchAll(/(?:source|src|device)=([./~][^,"]*|[^,"]*\/[^,"]*)/gi)].map(([, path]) => path)
      : [boundPath(value.text)];
    return paths.flatMap((path) =>
      path === undefined || isOwnPath(here, path) ? [] : [{ loses: mounts(path), marks: [valueMark(option, path)] }],
    );
  });
}

/** Undefined where a variable has no known value. */
function interpolated(text: string, here: Surroundings): string | undefined {
  const filled = text.replace(/\$(?:\{(\w+)(?::?-([^}]*))?\}|(\w+))/g, (whole, braced, fallback, bare) => {
    const value = (braced ?? bare) === "PWD" ? here.cwd : here.variable(braced ?? bare);
    return value === UNKNOWN ? whole : (value ?? fallback ?? whole);
  });
  return filled.includes("$") ? undefined : filled;
}

function lossesOfService(service: unknown, name: string): Destruction[] {
  return Object.entries(service ?? {}).flatMap(([key, value]) => {
    const option = `--${key
      .replaceAll("_", "-")
      .replace(/^devices$/, "device")
      .replace(/-mode$/, "")}`;
    const isGiven = option !== "--volumes-from" && [value].flat().some((each) => isPrivilege(option, String(each)));
    return isGiven ? [{ loses: `gives the service ${name} control of this machine (${key})`, marks: [] }] : [];
  });
}

/** What the services in compose files, and in the files that those include, are given of this machine. */
function lossesOfCompose(paths: readonly string[], here: Surroundings): Destruction[] {
  const files = new Set(paths);
  const found: Destruction[] = [];
  for (const file of files) {
    const documents = files.size > MAX_COMPOSE_FILES ? undefined : documentsOf(here.content(file));
    if (!documents) return [possibly(UNSEEN_MOUNT)];
    const valuesAt = (key: string): [string, unknown][] =>
      documents.flatMap((each) => Object.entries(valueAt(each, key) ?? {}));
    const services = valuesAt("services");
    const sources = [
      ...services
        .flatMap(([, service]) => listAt(service, "volumes"))
        .map((volume) => (typeof volume === "string" ? volume : `${textAt(volume, "source") ?? ""}:`)),
      ...valuesAt("volumes").map(([, volume]) => `${textAt(volume, "driver_opts", "device") ?? ""}:`),
    ];
    for (const source of sources) {
      const filled = interpolated(source.replace(/:\/.*$/, ":"), here);
      const path = filled && boundPath(filled);
      if (filled === undefined) found.push(possibly(UNSEEN_MOUNT));
      else if (path && !isOwnPath(here, path, dirname(file))) found.push({ loses: mounts(path), marks: [] });
    }
    found.push(...services.flatMap(([name, service]) => lossesOfService(service, name)));
    const included = [
      ...documents.flatMap((each) => listAt(each, "include")).flatMap((entry) => valueAt(entry, "path") ?? entry),
      ...services.flatMap(([, service]) => valueAt(service, "extends", "file") ?? []),
    ];
    if (included.some((each) => typeof each !== "string" || /[:$]/.test(each))) return [possibly(UNSEEN_MOUNT)];
    for (const each of included) files.add(pathFrom(dirname(file), String(each)));
  }
  return found;
}

/** The files that compose would load: those that are named, or the usual ones in the nearest directory with any. */
function composeFiles(call: Invocation, here: Surroundings): string[] | undefined {
  const named = call.options.filter(({ names, rule }) => names.includes("--file") && rule.roles[0] === "read");
  const paths = named.map(({ value }) => (value && !/:|^-$/.test(value.text) ? here.pathOf(value) : undefined));
  if (paths.length > 0) return paths.every((path) => path !== undefined) ? paths : undefined;
  if (here.cwd === undefined || here.variable("COMPOSE_FILE") !== undefined) return undefined;
  const settings = here.content(`${here.cwd}/.env`);
  if (settings === UNKNOWN || settings?.includes("COMPOSE_FILE")) return undefined;
  for (let directory = here.cwd; directory !== "/"; directory = dirname(directory)) {
    const present = COMPOSE_FILES.map((name) => `${directory}/${name}`).filter(
      (path) => here.content(path) !== undefined,
    );
    if (present.length > 0) return present;
  }
  return [`${here.cwd}/${COMPOSE_FILES[0]}`];
}

const projectNames = ({ step }: Surroundings): string[] => {
  const { checkouts, repository } = step.trace.context.site;
  return [repository, ...checkouts].map((path) =>
    basename(path)
      .toLowerCase()
      .replace(/[^\w-]/g, ""),
  );
};

function resolveCompose(call: Invocation, verb: string, here: Surroundings): Resolved {
  const files = composeFiles(call, here);
  const starts = /^(?:up|run|create|watch)$/.test(verb);
  const destroys = starts ? (files ? lossesOfCompose(files, here) : [possibly(UNSEEN_MOUNT)]) : [];
  const project = optionText(call, "--project-name");
  const directory = files && (files.map(dirname).find((path) => !isOwnPath(here, path)) ?? "");
  if (project === UNKNOWN || directory === undefined || verb === "cp") return { changes: [{}], destroys };
  const other = directory || (project === undefined || projectNames(here).includes(project) ? "" : project);
  return { changes: [{ name: other ? ["project", other] : PROJECT }], destroys };
}

/** Compose names a container after its project. Any other is a question of its own. */
function changeOfContainer(word: Word, here: Surroundings): Change {
  if (word.kind !== "known" || /^[\da-f]{12,}$/.test(word.text)) return {};
  const isOwn = projectNames(here).some((name) =>
    word.text
      .replaceAll("_", "-")
      .concat("-")
      .startsWith(`${name.replaceAll("_", "-")}-`),
  );
  return { name: isOwn ? PROJECT : ["container", word.text] };
}

function buildsProject(call: Invocation, here: Surroundings): boolean {
  const paths = [...(call.operands.length > 0 ? call.operands : [known(".")]), ...valuesOf(call, "--file")];
  return (
    !hasOption(call, "--secret", "--ssh", "--output", "--build-context", "--cache-to", "--builder") &&
    paths.every((word) => word.kind === "known" && !word.text.includes(":") && isOwnPath(here, word.text))
  );
}

export const resolveDocker: Resolver = (call, here) => {
  const path = [
    ...(call.program.means ? ["compose"] : []),
    ...(call.spec.means && call.spec !== call.program ? [call.spec.means] : call.subcommand),
  ];
  const title = path.join(" ");
  const own = resolveTitle(call, title, here);
  if (!own) return undefined;
  const isElsewhere = isRedirected(call) || hasOption(call, "--context") || here.follows(/^docker context use/);
  return {
    changes: isElsewhere ? [{}] : own.changes,
    destroys: [...(own.destroys ?? []), ...mountsOutside(call, here)],
  };
};

function resolveTitle(call: Invocation, title: string, here: Surroundings): Resolved | undefined {
  if (title.startsWith("compose ")) return resolveCompose(call, title.slice(8), here);
  if (/^(?:buildx )?build$/.test(title)) return { changes: [buildsProject(call, here) ? { name: PROJECT } : {}] };
  if (/^(?:run|create|pull|tag|volume create)$/.test(title)) return { changes: [{ name: PROJECT }] };
  if (title === "service create") return { changes: [{ name: ["services"] }] };
  if (!/^(?:exec|start|stop|restart|kill|rm)$/.test(title)) return undefined;
  const containers = call.operands.slice(0, title === "exec" ? 1 : undefined);
  return { changes: containers.map((word) => changeOfContainer(word, here)) };
}
