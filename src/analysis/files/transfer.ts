import { basename, dirname, join } from "node:path";
import type { Effect } from "../../model/effect.js";
import { known, type Word } from "../../model/word.js";
import { liesIn, zoneOf } from "../../policy/places.js";
import { isProtected, PROTECTED_NAMES } from "../../policy/protected.js";
import { isEnvFileName, isSecret } from "../../policy/secrets.js";
import type { FileAccess } from "./access.js";
import { changeEffects, changePlace } from "./changing.js";
import { harmInSettings, isLoadedByHost } from "./host-env.js";
import { type IntentOrigin, type Place, type Transfer, unclearPath } from "./intents.js";
import { readEffects } from "./reading.js";
import { nodeOnDisk } from "./snapshot.js";
import type { Entry } from "./walk.js";

/** Past this many sources, their destinations are not worked out one by one. */
const MAX_SOURCES = 2000;

/** One thing that is copied, moved or linked to. */
interface Source {
  /** The name that it gets inside a target directory. */
  readonly name: string;
  /** Its real paths, with a last link kept; for a symbolic link, the text that the link will hold. */
  readonly paths: readonly string[];
}

export function transferEffects(files: FileAccess, intent: Transfer, origin: IntentOrigin): Effect[] {
  const sources = intent.sources.map((word) => sourcesOf(files, word, intent, origin));
  const named = sources.flatMap((each) => each ?? []);
  const isNamed = !sources.includes(undefined) && named.length <= MAX_SOURCES;
  // The destinations come first: they are worked out from the sources as they are before the move.
  const arriving =
    intent.target.kind === "known" && isNamed
      ? named.flatMap((source) => arrivals(files, source, intent, origin))
      : unclearArrivals(files, intent, origin);
  return [...intent.sources.flatMap((word) => departures(files, word, intent, origin)), ...arriving];
}

function sourcesOf(files: FileAccess, word: Word, { how }: Transfer, origin: IntentOrigin): Source[] | undefined {
  if (word.kind === "known" && how === "symlink") return [{ name: basename(word.text), paths: [word.text] }];
  const { places, selections, isCertain } = files.locate(word, origin, "keep");
  if (!isCertain) return undefined;
  const paths = places.map(({ path }) => path);
  const name = basename(word.kind === "known" ? word.text : (paths[0] ?? ""));
  // BSD cp takes `dir/` for the directory's contents.
  const isContents = name === ".." || (files.site.platform === "darwin" && how === "copy" && word.text.endsWith("/"));
  const sources: Source[] = paths.length === 0 ? [] : [{ name, paths }, ...(isContents ? [{ name: ".", paths }] : [])];
  for (const { root, filter } of selections) {
    const entries = files.mayBeDirectory(root) ? files.select(root, filter, "read") : [{ path: root }];
    if (!entries) return undefined;
    sources.push(...entries.slice(0, MAX_SOURCES + 1).map(({ path }) => ({ name: basename(path), paths: [path] })));
  }
  return sources;
}

/** What is moved or hard-linked can be read under its new name, and a hard link can be written through. */
function departures(files: FileAccess, word: Word, intent: Transfer, origin: IntentOrigin): Effect[] {
  if (intent.how === "symlink") return [];
  if (intent.how === "copy") return readEffects(files, word, origin, { ...intent, isCopy: true });
  const recursive = intent.how === "move" || intent.recursive;
  const { places } = files.locate(word, origin, "keep");
  const isLink = places.length > 0 && places.every(({ path }) => nodeOnDisk(path).kind === "link");
  return [
    ...(isLink && intent.how === "move" ? [] : readEffects(files, word, origin, { recursive, isCopy: true })),
    ...changeEffects(files, word, origin, { how: intent.how === "move" ? "remove" : "own", recursive }),
  ];
}

function unclearArrivals(files: FileAccess, intent: Transfer, origin: IntentOrigin): Effect[] {
  const { target, sources } = intent;
  const writes = changeEffects(files, target, origin, { how: "write" });
  if (intent.how !== "copy" || intent.recursive) {
    for (const { path } of files.locate(target, origin, "follow").places) {
      if (files.mayBeDirectory(path)) files.layout.planUnpacking(path);
      else files.layout.plan(path, { kind: "unknown" });
    }
  }
  const isOneFile = intent.how === "copy" && !intent.recursive && target.kind === "unknown";
  return isOneFile ? writes : [...writes, unclearPath(sources.find(({ kind }) => kind !== "known") ?? target, origin)];
}

function arrivals(files: FileAccess, source: Source, intent: Transfer, origin: IntentOrigin): Effect[] {
  const { target, placement, sources } = intent;
  const nodes = files.locate(target, origin, "follow").places.flatMap(({ path }) => files.layout.nodesAt(path));
  const isLink = files.locate(target, origin, "keep").places.some(({ path }) => nodeOnDisk(path).kind === "link");
  const mayBeDirectory = nodes.some(({ kind }) => kind === "directory" || kind === "made");
  const isInto = placement === "into" || (placement !== "onto" && sources.length > 1);
  const mayBeInto = isInto || (placement !== "onto" && (mayBeDirectory || target.text.endsWith("/")));
  // `ln -n` replaces a link to a directory.
  const mayBeReplaced =
    nodes.length === 0 || nodes.some(({ kind }) => kind !== "directory") || (isLink && intent.how === "symlink");
  const mayBeOnto = placement === "onto" || (!isInto && mayBeReplaced);
  const destinations = [...(mayBeInto ? [`${target.text}/${source.name}`] : []), ...(mayBeOnto ? [target.text] : [])];
  return destinations.flatMap((text) => {
    if (intent.how === "copy" && text === target.text && /^\/(?:dev|proc)\//.test(text) && !intent.recursive) {
      return changeEffects(files, target, origin, { how: "write" });
    }
    const { places, isCertain } = files.locate(known(text), origin, intent.how === "copy" ? "follow" : "keep");
    const effects = places.flatMap((place) => arrive(files, source, place, intent));
    return isCertain ? effects : [...effects, unclearPath(target, origin)];
  });
}

function arrive(files: FileAccess, source: Source, place: Place, intent: Transfer): Effect[] {
  const { layout } = files;
  const carriesTrees = intent.how === "move" || (intent.how !== "symlink" && intent.recursive);
  const trees = carriesTrees ? source.paths.flatMap((path) => layout.resolve(path, "follow").paths) : [];
  const below = trees
    .filter((tree) => files.mayBeDirectory(tree))
    .flatMap((tree) => arriveBelow(files, tree, place, intent));
  const mayBeLink =
    intent.how === "symlink" || source.paths.some((path) => layout.nodesAt(path).some(({ kind }) => kind === "link"));
  const isHarmless = intent.how === "copy" && !mayBeLink && makesEnvFile(files, source, place);
  const effects = [
    ...changePlace(files, place, { how: "write" }).map((effect) =>
      isHarmless && effect.kind === "write" ? ({ ...effect, holds: "nothing-secret" } as const) : effect,
    ),
    ...below,
    ...(mayBeLink ? suppliedBelow(files, place.path) : []),
  ];
  for (const path of source.paths) {
    if (intent.how === "symlink") layout.plan(place.path, { kind: "link", target: path });
    else layout.planCopy(path, place.path);
    if (intent.how === "move") files.work.noteMoved(path, place.path);
  }
  return effects;
}

const ENV_TEMPLATE = /(?:^|[._-])env(?:[._-]|$)/;

/** A new env file that is copied from its template shows no secret, and replaces none. */
function makesEnvFile({ site, layout, contentOf }: FileAccess, source: Source, { path, via }: Place): boolean {
  const isTemplate = source.paths.every((each) => ENV_TEMPLATE.test(basename(each)) && !isSecret(site, each));
  const isNew = via === undefined && layout.nodesAt(path).every(({ kind }) => kind === "missing");
  if (!isEnvFileName(basename(path)) || !isTemplate || !isNew || !["workspace", "temp"].includes(zoneOf(site, path)))
    return false;
  return !isLoadedByHost(site, path) || source.paths.every((each) => harmInSettings(contentOf(each)) === undefined);
}

/** The guarded files that a tree would put below its destination, or write through links that are there. */
function arriveBelow(files: FileAccess, source: string, place: Place, intent: Transfer): Effect[] {
  const merges = intent.how === "copy" && files.mayBeDirectory(place.path);
  const effects: Effect[] = [];
  const isComplete = files.surveyor.walk(source, "read", {
    filter: intent.filter,
    links: intent.followsLinks ? "enter" : "keep",
    visit: (entry) => {
      const path = place.path + entry.path.slice(source.length);
      if (entry.kind === "link") effects.push(...suppliedBelow(files, path));
      if (entry.kind !== "directory" && needsTelling(files, entry.path, path))
        effects.push({ kind: "write", how: "write", path });
      if (merges) effects.push(...throughLink(files, path, entry.kind));
    },
  });
  const tree = isComplete && effects.length <= MAX_SOURCES ? "surveyed" : "unsurveyed";
  return [{ kind: "write", how: "write", ...place, tree }, ...effects.slice(0, MAX_SOURCES)];
}

/** A copy in temp of what was guarded already is judged as a read, and brings no new code to any project. */
function needsTelling({ site, surveyor }: FileAccess, from: string, to: string): boolean {
  if (!surveyor.guarded(to, "write")) return false;
  const wasGuarded = isProtected(site, from) || isSecret(site, from);
  return !wasGuarded || zoneOf(site, to) !== "temp" || surveyor.isRuled(to, "write");
}

function throughLink({ layout }: FileAccess, via: string, kind: Entry["kind"]): Effect[] {
  if (!layout.nodesAt(via).some((node) => node.kind === "link")) return [];
  const tree = kind === "directory" ? ({ tree: "unsurveyed" } as const) : {};
  return layout.resolve(via, "follow").paths.map((path) => ({ kind: "write", how: "write", path, via, ...tree }));
}

/** A link or a new checkout supplies whatever should lie below its name, as `.claude` has its settings. */
export function suppliedBelow({ site, surveyor }: FileAccess, path: string): Effect[] {
  if (surveyor.rulesStartIn(path, "write")) return [{ kind: "write", how: "write", path, tree: "unsurveyed" }];
  const programs = site.programDirs?.find((directory) => liesIn(site, directory, path));
  if (programs) return [{ kind: "write", how: "write", path: `${programs}/git` }];
  const name = PROTECTED_NAMES.find((each) => each.startsWith(`${basename(path).toLowerCase()}/`));
  return name === undefined ? [] : [{ kind: "write", how: "write", path: join(dirname(path), name) }];
}
