import type { Site } from "../../model/site.js";
import { known, type TreeFilter, type Word } from "../../model/word.js";
import type { AnalysisContext } from "../context.js";
import { Work } from "../git/work.js";
import type { IntentOrigin } from "./intents.js";
import { directoriesAbove, Layout } from "./layout.js";
import { type Located, locate } from "./places.js";
import { snapshotOf } from "./snapshot.js";
import { type Access, Surveyor } from "./survey.js";
import { type Entry, Walker } from "./walk.js";

/** An option, a quote, an escape or a glob. A route's `[id]` can match only a name of one letter, so it passes. */
const UNRULY = /^-|['"\\*?]|[^/[]\[|\][^/\].]|\/\[[^\]]*\]\.(?:env|pem|key)/;

/** How far below a path a command goes. */
export interface Reach {
  readonly recursive?: boolean | undefined;
  readonly followsLinks?: boolean | undefined;
  readonly filter?: TreeFilter | undefined;
}

/** What reading, changing and transferring files share over one line. */
export class FileAccess {
  readonly site: Site;
  readonly layout: Layout;
  readonly surveyor: Surveyor;
  readonly work: Work;

  /** `contentOf` gives the text of a small file that the line has left alone. */
  constructor(
    context: AnalysisContext,
    readonly contentOf: (path: string) => string | undefined,
  ) {
    this.site = context.site;
    this.layout = new Layout(snapshotOf(context.site), context.site.platform === "darwin");
    this.work = new Work(context);
    this.surveyor = new Surveyor(context, new Walker(this.layout, (root) => this.work.trackedAround(root)));
  }

  locate(word: Word, { cwd }: IntentOrigin, last: "follow" | "keep"): Located {
    const located = locate(this.site, this.layout, word, cwd, last);
    if (word.kind !== "paths" || !word.cut) return located;
    const pieces = located.selections.flatMap(({ root, filter }) => this.piecesOfNames(root, filter));
    const isPlain = pieces.every((piece) => !UNRULY.test(piece));
    const others = (isPlain ? pieces : []).map((piece) => locate(this.site, this.layout, known(piece), cwd, last));
    return {
      places: others.flatMap(({ places }) => places),
      selections: located.selections,
      isCertain: isPlain && [located, ...others].every(({ isCertain }) => isCertain),
    };
  }

  /** What the selected names with blanks or quotes in them fall into, when the shell or xargs cuts them up. */
  private piecesOfNames(root: string, filter: TreeFilter): string[] {
    const pieces: string[] = [];
    const isOdd = (path: string): boolean => /\s/.test(path.slice(root.length)) || UNRULY.test(path.slice(root.length));
    const visit = ({ path }: Entry): void => {
      if (!isOdd(path)) return;
      const [first, ...rest] = path.slice(root.length).split(/\s+/);
      pieces.push(`${root}${first}`, ...rest);
    };
    this.surveyor.walk(root, "read", { filter, wants: isOdd, visit });
    return pieces;
  }

  mayBeDirectory(path: string): boolean {
    return this.layout.nodesAt(path).some(({ kind }) => kind === "directory" || kind === "made");
  }

  /** What the filter selects under a root that is already real, or undefined where not all of it can be seen. */
  select(root: string, filter: TreeFilter, access: Access): Entry[] | undefined {
    const entries: Entry[] = [];
    return this.surveyor.walk(root, access, { filter, visit: (entry) => entries.push(entry) }) ? entries : undefined;
  }

  /**
   * The outermost directories that a filter selects, the root included. A recursive command that is handed one
   * reaches all of it, as in `find . -name cache -exec rm -r {} +`.
   */
  selectTrees(root: string, filter: TreeFilter, access: Access): string[] | undefined {
    if (filter.type === "file" || filter.trackedOnly) return [];
    if (!filter.skipsIgnored && this.surveyor.selects(root, filter)) return [root];
    const directories = this.select(root, filter, access)?.filter(({ kind }) => kind === "directory");
    const paths = new Set(directories?.map(({ path }) => path));
    return directories && [...paths].filter((path) => !directoriesAbove(path).some((above) => paths.has(above)));
  }
}
