import { resolve } from "node:path";
import type { Command, Effect } from "../../model/effect.js";
import type { Word } from "../../model/word.js";
import { zoneOf } from "../../policy/places.js";
import type { AnalysisContext } from "../context.js";
import { FileAccess } from "./access.js";
import { changeEffects } from "./changing.js";
import { type FileIntent, type IntentOrigin, unclearPath } from "./intents.js";
import { directoriesAbove, readSmallFile } from "./layout.js";
import { readEffects } from "./reading.js";
import { transferEffects } from "./transfer.js";

export type { FileIntent };

/** The disk as one call sees it: what is there now, and what the earlier parts of its line may have done. */
export class Disk {
  readonly files: FileAccess;

  private readonly rewritten = new Set<string>();
  private readonly owned = new Set<string>();
  private isOpaque = false;

  constructor(readonly context: AnalysisContext) {
    this.files = new FileAccess(context, (path) => this.contentOf(path));
  }

  /** Call this in the order of the line, since it records what the intent makes. An undefined `cwd` is unknown. */
  effectsOf(intent: FileIntent, cwd: string | undefined, command?: Command): Effect[] {
    const effects = this.resolveIntent(intent, { cwd, command });
    for (const effect of effects) {
      if (effect.kind === "write" && effect.how === "own") this.owned.add(effect.path);
      if (command) Object.assign(effect, { command });
    }
    return effects;
  }

  /** Every real path that an absolute one may stand for, or undefined where it may lead anywhere. */
  realPaths(path: string): string[] | undefined {
    const { paths, isCertain } = this.files.layout.resolve(path, "follow");
    return isCertain ? paths : undefined;
  }

  /** The real path, if the earlier parts of the line succeed. */
  realPath(path: string): string {
    return this.files.layout.resolve(path, "follow").paths.at(-1) ?? resolve(path);
  }

  /** What is at a path, links followed; `unknown` where that depends on an earlier part of the line. */
  kindOf(path: string): "file" | "directory" | "missing" | "unknown" {
    const nodes = this.realPaths(path)?.flatMap((real) => this.files.layout.nodesAt(real)) ?? [];
    const kind = nodes[0]?.kind ?? "unknown";
    return kind === "made" || kind === "link" || nodes.some((node) => node.kind !== kind) ? "unknown" : kind;
  }

  /** The names that may be in a directory. */
  entries(directory: string): string[] {
    const { layout } = this.files;
    return [...new Set(layout.resolve(directory, "follow").paths.flatMap((real) => layout.namesIn(real)))];
  }

  /** The text of a small file that the line has left alone. */
  contentOf(path: string): string | undefined {
    const [real, ...others] = this.realPaths(path) ?? [];
    if (real === undefined || others.length > 0) return undefined;

    return this.isOpaque || this.mayDiffer(real) ? undefined : readSmallFile(real);
  }

  /** Whether earlier parts of the line may have written, replaced or removed the file at a real path. */
  mayDiffer(path: string): boolean {
    const { work, layout } = this.files;
    const isRewritten = [...directoriesAbove(path), path].some((each) => this.rewritten.has(each));
    return isRewritten || work.mayHaveChanged(path) || layout.mayBeRemoved(path) || layout.originsOf(path).length > 1;
  }

  /** Whether the line has so far changed no name, content or mode that it could tell of. */
  get isUnchanged(): boolean {
    return this.files.layout.isAsOnDisk && !this.files.work.hasChanges && this.owned.size === 0;
  }

  /** Whether an earlier part of the line may have made the file executable. */
  mayChangeMode(path: string): boolean {
    return [...directoriesAbove(path), path].some((each) => this.owned.has(each));
  }

  /** Code that cannot be seen into has run, so any file may hold something else now. */
  noteOpaque(): void {
    this.isOpaque = true;
  }

  /** Git gives a file, or anything below a directory, content that cannot be told from here. */
  noteRewritten(path: string): void {
    this.rewritten.add(path);
  }

  /** The earlier commands that must have succeeded for the next one to run. */
  noteSucceeded(commands: readonly Command[]): void {
    this.files.work.succeeded = commands;
  }

  private resolveIntent(intent: FileIntent, origin: IntentOrigin): Effect[] {
    const { files } = this;
    switch (intent.kind) {
      case "list": {
        const { places, selections } = files.locate(intent.path, origin, "follow");
        return [...places, ...selections.map(({ root }) => ({ path: root }))].map((place) => ({
          kind: "list",
          ...place,
        }));
      }
      case "read":
        return readEffects(files, intent.path, origin, intent);
      case "search":
        return readEffects(files, intent.root, origin, { isSearch: true, recursive: true, filter: intent.filter });
      case "delete":
      case "own":
        return changeEffects(files, intent.path, origin, { ...intent, how: intent.kind });
      case "write":
        if (intent.recursive) return this.unpack(intent.path, origin);
        return changeEffects(files, intent.path, origin, { how: intent.keeps ? "append" : "write" });
      case "transfer":
        return transferEffects(files, intent, origin);
    }
  }

  /** Files of unknown names arrive below a directory. Where one could be a guarded file, only a sandbox can tell. */
  private unpack(word: Word, origin: IntentOrigin): Effect[] {
    const { files } = this;
    const { places, isCertain } = files.locate(word, origin, "follow");
    if (!isCertain || word.kind === "paths") return [unclearPath(word, origin)];
    return places.map((place) => {
      const { hits, tree } = files.surveyor.survey(place.path, "write", { links: "open" });
      const zone = zoneOf(files.site, place.path);
      const isClear = zone === "temp" && hits.length === 0 && !files.surveyor.rulesReach(place.path, "write");
      const replaces = zone === "workspace" && files.layout.namesIn(place.path).length > 0;
      files.layout.plan(place.path, { kind: "directory" });
      files.layout.planUnpacking(place.path);
      files.work.noteChanged(place.path);
      return {
        kind: "write",
        how: "write",
        ...place,
        tree: isClear ? tree : "unsurveyed",
        ...(replaces && { replaces }),
      };
    });
  }
}
