import { dirname, join } from "node:path";
import ignore, { type Ignore } from "ignore";
import picomatch from "picomatch";
import { perObject, remembered } from "../../model/memory.js";
import type { TreeFilter } from "../../model/word.js";
import { readSmallFile } from "./layout.js";
import type { Snapshot } from "./snapshot.js";

/** In rising order of precedence. */
const IGNORE_FILES = [".gitignore", ".ignore", ".rgignore"];

/** Matching time grows steeply with wildcards, so a glob with more of them narrows nothing. */
const MAX_WILDCARDS = 5;

const isTame = (glob: string): boolean => glob !== "" && (glob.match(/\*+/g)?.length ?? 0) <= MAX_WILDCARDS;

/** Programs disagree on what a glob with a slash is anchored to, so an include takes the widest reading. */
function includer(globs: readonly string[] | undefined, nocase: boolean): ((name: string) => boolean) | undefined {
  if (!globs?.length || !globs.every(isTame)) return undefined;
  const lastParts = globs.map((glob) => (/[{[][^}\]]*\//.test(glob) ? "*" : glob.replace(/^.*\//, "") || "*"));
  const widened = lastParts.map((part, index) => (part === globs[index] ? part : part.replace(/^.*\*/, "*")));
  const exact = new Set(widened);
  const matches = matcher(widened, nocase);
  return (name) => exact.has(name) || matches(name);
}

function matcher(globs: readonly string[], nocase: boolean): (text: string) => boolean {
  const literalParentheses = globs.map((glob) => glob.replace(/(?<!\\)[()|]/g, "\\$&"));
  return picomatch(literalParentheses, {
    dot: true,
    nocase,
    nonegate: true,
    noextglob: true,
    posix: true,
    flags: nocase ? "is" : "s",
  });
}

/** An exclude takes the narrowest reading: the base name, or the whole path from the root. */
function excluder(globs: readonly string[] | undefined): (name: string, relative: string) => boolean {
  if (!globs?.length) return () => false;
  const plain = new Set(globs);
  if (globs.every((glob) => /^[\w.-]+$/.test(glob))) return (name) => plain.has(name);
  const tame = globs.filter(isTame).map((glob) => glob.replace(/^\.\/|\/$/g, ""));

  const byName = matcher(
    tame.filter((glob) => glob && !glob.includes("/")),
    false,
  );
  const byPath = matcher(
    tame.filter((glob) => glob.includes("/")),
    false,
  );
  return (name, relative) => byName(name) || byPath(relative);
}

/** With `asGit`, only `.gitignore` files count, and not those that search tools add. */
export type Filter = TreeFilter & { readonly asGit?: true };

/** The ignore files of one directory. */
export interface IgnoreLayer {
  readonly directory: string;
  readonly rules: Ignore;
}

const layersOn = perObject((_: Snapshot) => new Map<string, IgnoreLayer[]>());

function compileLayer(directory: string, files: readonly string[], snapshot: Snapshot): IgnoreLayer[] {
  const present = files.map((name) => join(directory, name)).filter((file) => snapshot.nodeAt(file).kind === "file");
  if (present.length === 0) return [];
  const rules = ignore({ ignorecase: false, allowRelativePaths: true });
  for (const file of present) rules.add(readSmallFile(file) ?? "");
  return [{ directory, rules }];
}

function layerOf(directory: string, files: readonly string[], snapshot: Snapshot): IgnoreLayer[] {
  if (files.length === 0) return [];
  return remembered(layersOn(snapshot), [directory, ...files].join("\0"), () =>
    compileLayer(directory, files, snapshot),
  );
}

const below = (directory: string, path: string): string => path.slice(directory === "/" ? 1 : directory.length + 1);

/** Tells which entries below a root a program with this filter reaches. In doubt, it reaches them. */
export class Sieve {
  private readonly includes: ((name: string) => boolean) | undefined;
  private readonly excludes: (name: string, relative: string) => boolean;
  private readonly excludesDirectory: (name: string, relative: string) => boolean;
  private readonly ignoreFiles: readonly string[];
  /** The ignore files above the root that are in force within it. */
  readonly outerLayers: readonly IgnoreLayer[] = [];

  constructor(
    private readonly root: string,
    private readonly filter: Filter,
    private readonly snapshot: Snapshot,
  ) {
    this.includes = includer(filter.include, filter.ignoreCase === true);
    this.excludes = excluder(filter.exclude);
    this.excludesDirectory = excluder(filter.excludeDirs);
    const checkoutRoot = filter.skipsIgnored ? snapshot.checkoutAround(root)?.root : undefined;
    // Outside a repository, a .gitignore means nothing to the tools that read it.
    this.ignoreFiles = !checkoutRoot ? [] : filter.asGit ? [".gitignore"] : IGNORE_FILES;
    for (let directory = root; checkoutRoot && directory.length > checkoutRoot.length; ) {
      directory = dirname(directory);
      // A root that is named outright is searched even though it is ignored.
      const layers = layerOf(directory, this.ignoreFiles, snapshot).filter(
        (layer) => !layer.rules.ignores(`${below(layer.directory, root)}/`),
      );
      this.outerLayers = [...this.outerLayers, ...layers];
    }
  }

  /** The layers in force inside a directory, innermost first. A nested repository starts afresh. */
  layersIn(
    directory: string,
    children: readonly { readonly name: string }[],
    outer: readonly IgnoreLayer[],
  ): readonly IgnoreLayer[] {
    if (this.ignoreFiles.length === 0) return outer;
    const names = children.map(({ name }) => name);
    const own = layerOf(
      directory,
      this.ignoreFiles.filter((name) => names.includes(name)),
      this.snapshot,
    );
    return names.includes(".git") ? own : [...own, ...outer];
  }

  enters(path: string, name: string, layers: readonly IgnoreLayer[]): boolean {
    if (this.excludesDirectory(name, below(this.root, path))) return false;
    return !this.skips(`${path}/`, name, layers);
  }

  selects(path: string, name: string, layers: readonly IgnoreLayer[]): boolean {
    if (this.includes?.(name) === false || this.excludes(name, below(this.root, path))) return false;
    return !this.skips(path, name, layers);
  }

  private skips(path: string, name: string, layers: readonly IgnoreLayer[]): boolean {
    if (this.filter.includeWins && this.filter.include?.length && this.includes?.(name) !== false) return false;
    for (const { directory, rules } of layers) {
      const { ignored, unignored } = rules.test(below(directory, path));
      // For ripgrep, a `!name` line also brings back a hidden file.
      if (ignored || unignored) return ignored;
    }
    return this.filter.skipsHidden === true && name.startsWith(".");
  }
}
