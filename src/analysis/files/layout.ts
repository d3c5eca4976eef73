import { basename, dirname, join } from "node:path";
import { canonical } from "../../platform/bytes.js";
import { ancestorsOf, exactTextAt } from "../../platform/files.js";
import { foldName, isWithin, pathBelow, pathFrom, withoutFirmlink } from "../../platform/paths.js";
import type { Node, Snapshot } from "./snapshot.js";

interface Copy {
  readonly from: string;
  readonly to: string;
}

/** Linux gives up at the same depth, with ELOOP. */
const MAX_LINKS = 40;
const MAX_ALTERNATIVES = 32;

/** These belong to the process that opens them, so the gate's own say nothing of the call's. */
const PER_PROCESS = /^\/(?:proc\/(?:self|thread-self|\d+)|dev\/(?:fd|std(?:in|out|err)))(?:\/|$)/;
const PROCESS_LINK = /^\/proc\/(self|thread-self|\d+)(?:\/task\/\d+)?\/(cwd|root|exe|map_files)$/;

export const childOf = (directory: string, name: string): string =>
  directory === "/" ? `/${name}` : `${directory}/${name}`;

/** The directories that hold a path, outermost first, without `/`. */
export const directoriesAbove = (path: string): string[] => ancestorsOf(path).reverse();

/** What the kernel's files hold depends on who reads them, and they all claim to be empty. */
export const readSmallFile = (path: string): string | undefined =>
  /^\/(?:proc|dev\/(?:fd|std))/.test(path) ? undefined : exactTextAt(path);

/** The disk as a line may leave it. Any earlier step may have failed, so a path has several possible states. */
export class Layout {
  private readonly planned = new Map<string, Node[]>();
  private readonly added = new Map<string, Set<string>>();
  private readonly copies: Copy[] = [];
  private readonly unpacked = new Set<string>();
  /** The line may have made a path lead somewhere else than it does on the disk. */
  private redirects = false;

  constructor(
    readonly snapshot: Snapshot,
    private readonly isMac: boolean,
  ) {}

  plan(path: string, node: Node): void {
    const key = this.keyOf(path);
    const others = (this.planned.get(key) ?? []).filter((each) => each.kind === "link" || each.kind !== node.kind);
    this.planned.set(key, [node, ...others]);
    this.redirects ||= node.kind === "link" || node.kind === "unknown";
    if (node.kind !== "missing") this.addName(path);
  }

  planCopy(from: string, to: string): void {
    this.copies.unshift({ from, to });
    this.redirects = true;
    this.addName(to);
  }

  /** An archive may hold links, so what is not below `directory` yet may lead anywhere afterwards. */
  planUnpacking(directory: string): void {
    this.unpacked.add(directory);
    this.redirects = true;
  }

  /** The path itself, then each place whose content the line copied or moved there. */
  originsOf(path: string): string[] {
    const origins = [path];
    if (this.copies.length === 0) return origins;
    for (const { from, to } of this.copies) {
      if (origins.length > MAX_ALTERNATIVES) break;
      const inside = origins.filter((origin) => isWithin(this.keyOf(origin), this.keyOf(to)));
      const sources = inside.map((origin) => join(from, pathBelow(origin, to)));
      origins.push(...sources.filter((source) => !origins.includes(source)));
    }
    return origins;
  }

  /** The names that the line adds to a directory. */
  plannedIn(directory: string): string[] {
    return [...(this.added.get(this.keyOf(directory)) ?? [])];
  }

  /** Whether the line may have removed the path, by itself or with a directory above it. */
  mayBeRemoved(path: string): boolean {
    if (this.planned.size === 0) return false;
    const planned = [...directoriesAbove(path), path].flatMap((each) => this.planned.get(this.keyOf(each)) ?? []);
    return planned.some(({ kind }) => kind === "missing");
  }

  get isUntouched(): boolean {
    return this.added.size === 0;
  }

  /** Whether the line has left every name as it is on the disk. */
  get isAsOnDisk(): boolean {
    return this.planned.size === 0 && !this.redirects;
  }

  /** Every state that a path with no link above it may be in. */
  nodesAt(path: string): Node[] {
    if (this.isAsOnDisk) return [this.snapshot.nodeAt(path)];
    const origins = this.originsOf(path);
    if (origins.length > MAX_ALTERNATIVES) return [{ kind: "unknown" }];
    return origins.flatMap((origin) => {
      const nodes = [...(this.planned.get(this.keyOf(origin)) ?? []), this.snapshot.nodeAt(origin)];
      const mayBeUnpacked =
        nodes.every(({ kind }) => kind === "missing") && [...this.unpacked].some((root) => isWithin(origin, root));
      return mayBeUnpacked ? [{ kind: "unknown" }] : nodes;
    });
  }

  namesIn(directory: string): string[] {
    const names = this.originsOf(directory).flatMap((origin) => [
      ...this.snapshot.childrenOf(origin).map(({ name }) => name),
      ...this.plannedIn(origin),
    ]);
    return [...new Set(names)];
  }

  /**
   * Every real path that an absolute one may stand for, resolved a name at a time as the kernel does it, so that
   * `link/..` is the parent of the link's target. `isCertain` is false where it may also lead somewhere else.
   */
  resolve(text: string, last: "follow" | "keep", cwd?: string): { paths: string[]; isCertain: boolean } {
    const path = canonical(text);
    const tidy = this.redirects || path.includes("..") ? undefined : pathFrom("/", path);
    return tidy !== undefined && this.usual(tidy) === tidy && this.snapshot.isDirect(tidy)
      ? { paths: [tidy], isCertain: true }
      : this.follow(path, last, cwd);
  }

  private follow(path: string, last: "follow" | "keep", cwd?: string): { paths: string[]; isCertain: boolean } {
    const paths = new Set<string>();
    const pending = [{ done: "/", names: path.split("/"), links: 0 }];
    let isCertain = true;
    let turns = 0;
    for (let state = pending.pop(); state; state = pending.pop()) {
      if (++turns > MAX_LINKS * MAX_ALTERNATIVES) return { paths: [...paths], isCertain: false };
      let done: string | undefined = state.done;
      for (const [index, name] of state.names.entries()) {
        const parent: string = done;
        if (name === "..") done = dirname(parent);
        if (name === "" || name === "." || name === "..") continue;
        done = this.usual(childOf(parent, name));
        if ((last === "keep" && index === state.names.length - 1) || state.links >= MAX_LINKS) continue;
        const nodes = PER_PROCESS.test(done) ? processNodes(done, cwd) : this.nodesAt(done);
        for (const node of nodes) {
          if (node.kind === "unknown") isCertain = false;
          if (node.kind !== "link") continue;
          const names = [...node.target.split("/"), ...state.names.slice(index + 1)];
          pending.push({ done: node.target.startsWith("/") ? "/" : parent, names, links: state.links + 1 });
        }
        if (nodes.every(({ kind }) => kind === "link")) {
          done = undefined;
          break;
        }
      }
      if (done !== undefined) paths.add(done);
    }
    return { paths: [...paths], isCertain };
  }

  /** Missing parents are made too, as by `mkdir -p`. */
  private addName(path: string): void {
    if (path === "/") return;
    const parent = dirname(path);
    const key = this.keyOf(parent);
    const names = this.added.get(key) ?? new Set();
    if (names.size === 0 && !this.snapshot.exists(parent)) this.plan(parent, { kind: "directory" });
    this.added.set(key, names.add(basename(path)));
  }

  private usual(path: string): string {
    return this.isMac ? withoutFirmlink(path) : path;
  }

  private keyOf(path: string): string {
    return this.isMac ? foldName(path) : path;
  }
}

function processNodes(path: string, cwd: string | undefined): Node[] {
  if (/\/fd\/\d+\/|^\/dev\/std\w+\//.test(path)) return [{ kind: "unknown" }];
  const [, owner, name] = PROCESS_LINK.exec(path) ?? [];
  if (name === undefined) return [{ kind: /^\/proc\/\d+\/.*fd\/\d+$/.test(path) ? "unknown" : "file" }];
  if (name === "root") return [{ kind: "link", target: "/" }];
  return name === "cwd" && owner?.endsWith("self") && cwd ? [{ kind: "link", target: cwd }] : [{ kind: "unknown" }];
}
