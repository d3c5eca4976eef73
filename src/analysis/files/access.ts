import { basename, dirname } from "node:path";
import type { Effect, WriteEffect } from "../../model/effect.js";
import type { Site } from "../../model/site.js";
import type { TreeFilter, Word } from "../../model/word.js";
import { liesIn, zoneOf } from "../../policy/places.js";
import type { AnalysisContext } from "../context.js";
import { lostByDeleting } from "../git/deletion.js";
import { Work } from "../git/work.js";
import { deviceEffects } from "./devices.js";
import { isGenerated } from "./generated.js";
import { type Place, type Setting, unclearPath } from "./intents.js";
import { Layout, nodeOnDisk } from "./layout.js";
import { type Located, locate } from "./places.js";
import { type Survey, type SurveyOptions, Surveyor } from "./survey.js";
import type { Entry } from "./walk.js";

/** How far below a path a command goes. */
export interface Reach {
  readonly recursive?: boolean | undefined;
  readonly followsLinks?: boolean | undefined;
  readonly filter?: TreeFilter | undefined;
}

export interface Change extends Reach {
  /** `remove` is the source of a move: gone from its place, but not lost. */
  readonly how: "write" | "append" | "own" | "delete" | "remove";
}

const HOW = { write: "write", append: "write", own: "own", delete: "delete", remove: "delete" } as const;

const narrows = ({ include }: TreeFilter): boolean =>
  !!include?.length && !include.some((glob) => /^[*?]+$/.test(glob));

/** Turns reads and changes of a word's paths into effects, and keeps what the line has done so far. */
export class FileAccess {
  readonly site: Site;
  readonly layout: Layout;
  readonly surveyor: Surveyor;
  readonly work: Work;

  constructor(context: AnalysisContext) {
    this.site = context.site;
    this.layout = new Layout(context.site.platform === "darwin");
    this.surveyor = new Surveyor(context, this.layout);
    this.work = new Work(context);
  }

  locate(word: Word, { cwd }: Setting, last: "follow" | "keep"): Located {
    return locate(this.site, this.layout, word, cwd, last);
  }

  mayBeDirectory(path: string): boolean {
    return this.layout.nodesAt(path).some(({ kind }) => kind === "directory" || kind === "made");
  }

  /** What the filter selects under a root that is already real, or undefined where not all of it can be seen. */
  select(root: string, filter: TreeFilter): Entry[] | undefined {
    const entries: Entry[] = [];
    const { tree } = this.surveyor.survey(root, "read", { filter, visit: (entry) => entries.push(entry) });
    return tree === "surveyed" ? entries : undefined;
  }

  /** A `search` may have files hidden from it; a `read` may not. */
  read(word: Word, setting: Setting, purpose: "read" | "search", reach: Reach): Effect[] {
    const { places, selections, isCertain } = this.locate(word, setting, "follow");
    const links = reach.followsLinks || reach.filter?.followsLinks ? "enter" : "keep";
    const passing = purpose === "search" ? ({ passing: true } as const) : {};
    const told = (place: Place, { hits, tree }: Survey): Effect[] => [
      {
        kind: "read",
        ...place,
        tree,
        ...(tree === "unsurveyed" && !this.surveyor.guarded(place.path, "read") && passing),
      },
      ...hits.map((hit): Effect => ({ kind: "read", ...hit, ...passing })),
    ];
    const readPlace = (place: Place): Effect[] => {
      const device = deviceEffects(place.path, "read");
      if (Array.isArray(device)) return device;
      if (!reach.recursive || !this.mayBeDirectory(place.path)) return [{ kind: "read", ...place }];
      return told(place, this.surveyor.survey(place.path, "read", { filter: reach.filter, links }));
    };
    const readSelection = (root: string, filter: TreeFilter): Effect[] => {
      if (!this.mayBeDirectory(root)) return readPlace({ path: root });
      const options = { filter: widened(filter, reach), links: linksOf(filter, links) } as const;
      return told({ path: root }, this.surveyor.survey(root, "read", options));
    };
    return [
      ...places.flatMap(readPlace),
      ...selections.flatMap(({ root, filter }) => readSelection(root, filter)),
      ...(isCertain ? [] : [unclearPath(word, setting)]),
    ];
  }

  change(word: Word, setting: Setting, change: Change): Effect[] {
    const unlinks = HOW[change.how] === "delete";
    const { places, selections, isCertain } = this.locate(word, setting, unlinks ? "keep" : "follow");
    const effects = [
      ...places.flatMap((place) => {
        const device = unlinks ? undefined : deviceEffects(place.path, "write");
        return device === "unclear" ? [unclearPath(word, setting)] : (device ?? this.changePlace(place, change));
      }),
      ...selections.flatMap(({ root, filter }) => this.changeSelection(root, filter, change)),
    ];
    if (isCertain) return effects;
    const isWipe = change.how === "delete" && change.recursive;
    const why = `it deletes everything under ${word.text}, which is known only at run time`;
    return [...effects, isWipe ? { kind: "unknown", why } : unclearPath(word, setting)];
  }

  changePlace(place: Place, change: Change): Effect[] {
    const isTree = change.recursive && this.mayBeDirectory(place.path);
    const effects = isTree ? this.changeTree(place, change) : this.changeFile(place, change.how);
    if (change.how !== "own") this.noteChanged(place.path, change.how);
    return effects;
  }

  private changeFile(place: Place, how: Change["how"]): Effect[] {
    const effect: WriteEffect = { kind: "write", how: HOW[how], ...place, ...this.replacing(place.path, how) };
    // A `.git` file says where the repository's config and hooks are.
    const isPointer = basename(place.path) === ".git" && how !== "own" && nodeOnDisk(place.path).kind !== "directory";
    return isPointer ? [effect, { kind: "write", how: HOW[how], path: `${place.path}/config` }] : [effect];
  }

  private changeTree(place: Place, change: Change, selected?: TreeFilter): Effect[] {
    const { path } = place;
    const entries: Entry[] = [];
    const options: SurveyOptions = {
      filter: selected ?? change.filter,
      links: change.followsLinks
        ? "enter"
        : selected && HOW[change.how] !== "delete"
          ? linksOf(selected, "keep")
          : "keep",
      withDirectories: change.recursive === true,
      visit: (entry) => entries.push(entry),
    };
    const { hits, tree } = this.surveyor.survey(path, "write", options);
    const isWhole = !options.filter || !narrows(options.filter);
    const found = { entries, isComplete: tree === "surveyed", isWhole: options.filter === undefined };
    const discards = change.how === "delete" ? lostByDeleting(this.work, path, found) : [];
    const isRebuilt = change.how === "delete" && discards.length === 0 && this.isOutput(path);
    const how = HOW[change.how];
    // A few names picked out of a tree do not wipe it, which the floor would take a delete of its root for.
    const root = { ...place, how: isWhole ? how : "write", tree: isRebuilt ? "surveyed" : tree } as const;
    return [
      { kind: "write", ...root, ...(!isRebuilt && this.replacing(path, change.how)) },
      ...hits.map((hit): Effect => ({ kind: "write", how, ...hit })),
      ...discards,
    ];
  }

  private changeSelection(root: string, filter: TreeFilter, change: Change): Effect[] {
    if (!this.mayBeDirectory(root)) return this.changePlace({ path: root }, change);
    if (!change.recursive || filter.type === "file") {
      if (change.how === "write" || change.how === "append") this.work.noteChanged(root);
      return this.changeTree({ path: root }, { ...change, recursive: false }, filter);
    }
    if (!narrows(filter)) return this.changePlace({ path: root }, change);
    return this.changeSelectedTrees(root, filter, change);
  }

  /** As with `find -name cache -exec rm -r {} +`: each directory that is selected goes whole. */
  private changeSelectedTrees(root: string, filter: TreeFilter, change: Change): Effect[] {
    const entries: Entry[] = [];
    const { tree } = this.surveyor.survey(root, "write", { filter, visit: (entry) => entries.push(entry) });
    const isNamed = this.surveyor.selects(root, filter);
    const trees = [
      ...(isNamed ? [root] : []),
      ...entries.filter(({ kind }) => kind === "directory").map(({ path }) => path),
    ];
    const outermost = trees.filter((path) => !trees.some((other) => other !== path && liesIn(this.site, path, other)));
    const files =
      filter.type === "directory" ? [] : this.changeTree({ path: root }, { ...change, recursive: false }, filter);
    const unseen: Effect[] =
      tree === "surveyed" ? [] : [{ kind: "unknown", why: `${root} is too large to look through` }];
    return [
      { kind: "write", how: "write", path: root, tree },
      ...outermost.flatMap((path) => this.changePlace({ path }, change)),
      ...files,
      ...(change.how === "delete" ? unseen : []),
    ];
  }

  private isOutput(path: string): boolean {
    const isOurs = zoneOf(this.site, dirname(path)) === "workspace";
    return isOurs && isGenerated(`${basename(path)}/`, "ignored") && !this.surveyor.rulesReach(path, "write");
  }

  private replacing(path: string, how: Change["how"]): { replaces?: true } {
    const destroys = how === "write" || how === "delete";
    const isThere = destroys && this.layout.originsOf(path).some((origin) => nodeOnDisk(origin).kind !== "missing");
    return isThere && zoneOf(this.site, path) === "workspace" ? { replaces: true } : {};
  }

  private noteChanged(path: string, how: Change["how"]): void {
    const { kind } = nodeOnDisk(path);
    if (HOW[how] === "delete") this.layout.plan(path, { kind: "missing" });
    else if (kind === "missing") this.layout.plan(path, { kind: how === "append" ? "made" : "file" });
    if (HOW[how] !== "delete" && kind !== "directory") this.work.noteChanged(path);
  }
}

/** A command that is handed a link by name opens what it points at. */
const linksOf = (filter: TreeFilter, links: "keep" | "enter"): "open" | "enter" =>
  filter.followsLinks || links === "enter" ? "enter" : "open";

/** A recursive command that is handed a directory reaches all of it, whatever picked the directory out. */
const widened = (filter: TreeFilter, { recursive }: Reach): TreeFilter =>
  !recursive || filter.type === "file" || filter.trackedOnly || filter.skipsIgnored ? filter : {};
