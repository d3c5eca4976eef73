import {
  existsSync,
  fstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { systemPath } from "../../platform/bytes.js";
import {
  ancestorsOf,
  copyKeepingTime,
  entriesIn,
  entryAt,
  READ_NOW,
  stampOf,
  withDescriptor,
} from "../../platform/files.js";
import { randomId } from "../../platform/hash.js";
import { openedAs } from "../../platform/proc.js";
import type { Mounts } from "../layout/mounts.js";
import { removeIfEmpty } from "../tidy/holds.js";

/** Git needs none of these to read a repository. The index has a private copy of its own. */
const LEFT_OUT = /^(?:index|description|.*\.(?:lock|pid|log))$/;

/** From macOS 11, it makes `open` fail at a link anywhere in the path. */
const O_NOFOLLOW_ANY = 0x20000000;

/**
 * A private directory that the sandbox shows in place of a git directory. Each real entry is either mounted in it
 * read-only, or copied, so that nothing done there reaches the real one unless it is carried over.
 */
export class GitStandIn {
  /** By name relative to the git directory, the stamps of each copy and of its original when they last agreed. */
  private readonly copies = new Map<string, { own?: string; real?: string }>();
  private readonly mounted = new Set<string>();

  constructor(
    readonly real: string,
    readonly path: string,
    /** Takes a name relative to the git directory. */
    private readonly isCopied: (name: string) => boolean,
  ) {}

  lay(mounts: Mounts, isWritable: boolean): void {
    mkdirSync(this.path);
    mounts.set(this.real, { kind: "bind", source: this.path, isWritable });
    const mount = (name: string): void => {
      if (existsSync(systemPath(`${this.real}/${name}/`))) mkdirSync(systemPath(`${this.path}/${name}`));
      else writeFileSync(systemPath(`${this.path}/${name}`), "");
      mounts.set(`${this.real}/${name}`, { kind: "bind", isWritable: false });
      this.mounted.add(name);
    };
    for (const name of this.realNames("")) this.copy(name, `${this.path}/${name}`, mount);
  }

  /** Follows what git has done to the real directory, in the entries at its top that are not mounted. */
  refresh(): void {
    const copied = [...this.copies.keys()].map((name) => name.split("/")[0] ?? name);
    const mounted = new Set([...this.mounted].map((name) => name.split("/")[0]));
    const names = [...new Set([...this.realNames(""), ...copied])].filter((name) => !mounted.has(name));
    for (const name of names) this.put(name, (draft) => this.copy(name, draft, () => undefined));
  }

  /** Replaces an entry at the top. Contained code may be changing it, so it is only ever renamed. */
  put(name: string, make: (draft: string) => void): void {
    const [draft, old] = [`${this.path}-${randomId()}`, `${this.path}-${randomId()}`];
    const target = `${this.path}/${name}`;
    make(draft);
    const isFile = (path: string): boolean => entryAt(path)?.isFile() === true;
    if (entryAt(target) && !(isFile(target) && isFile(draft))) renameSync(systemPath(target), old);
    if (entryAt(draft)) renameSync(draft, systemPath(target));
  }

  /** Copies a private file out, unless it is a link, or lies behind one. */
  take(name: string, target: string): void {
    const path = `${this.path}/${name}`;
    const isMac = process.platform === "darwin";
    withDescriptor(path, READ_NOW | (isMac ? O_NOFOLLOW_ANY : 0), (fd) => {
      const stats = fstatSync(fd);
      const opened = isMac ? realpathSync(path) : openedAs(fd);
      if (!stats.isFile() || opened !== path) throw new Error(`${name} is not a plain file`);
      writeFileSync(systemPath(target), readFileSync(fd), { mode: stats.mode & 0o777 });
    });
  }

  /** The private files that have been made, changed or deleted. Those that are there come first. */
  changes(): string[] {
    const present = filesBelow(this.path).filter((name) => !LEFT_OUT.test(name) && !this.isMounted(name));
    const names = [...new Set([...present, ...this.copies.keys()])];
    return names.filter((name) => stampOf(`${this.path}/${name}`) !== this.copies.get(name)?.own);
  }

  /** Makes a real file like the private one, under git's own kind of lock. False where someone else has changed it. */
  carryOver(name: string): boolean {
    const real = `${this.real}/${name}`;
    const own = stampOf(`${this.path}/${name}`);
    const isOvertaken = stampOf(real) !== this.copies.get(name)?.real || entryAt(`${real}.lock`) !== undefined;
    if (!isOvertaken && own === undefined) {
      rmSync(systemPath(real), { force: true });
      for (const above of ancestorsOf(real))
        if (above.startsWith(`${this.real}/`) && !entryAt(this.path + above.slice(this.real.length)))
          removeIfEmpty(above);
    } else if (!isOvertaken) {
      mkdirSync(systemPath(dirname(real)), { recursive: true });
      this.take(name, `${real}.lock`);
      renameSync(systemPath(`${real}.lock`), systemPath(real));
    }
    this.copies.set(name, { own, real: isOvertaken ? this.copies.get(name)?.real : stampOf(real) });
    return !isOvertaken;
  }

  private isMounted(name: string): boolean {
    return [name, ...ancestorsOf(name)].some((each) => this.mounted.has(each));
  }

  private realNames(prefix: string): string[] {
    return (entriesIn(`${this.real}/${prefix}`) ?? [])
      .filter((entry) => !entry.isSocket() && (entry.isDirectory() || !LEFT_OUT.test(prefix + entry.name)))
      .map(({ name }) => prefix + name);
  }

  private copy(name: string, target: string, otherwise: (name: string) => void): void {
    const source = `${this.real}/${name}`;
    const stats = entryAt(source);
    if (!existsSync(systemPath(source))) {
      this.copies.delete(name);
    } else if (!this.isCopied(name) || stats?.isSymbolicLink()) {
      otherwise(name);
    } else if (stats?.isDirectory()) {
      mkdirSync(systemPath(target));
      for (const child of this.realNames(`${name}/`)) this.copy(child, target + child.slice(name.length), otherwise);
    } else if (stats?.isFile()) {
      const real = stampOf(source);
      copyKeepingTime(source, target);
      this.copies.set(name, { own: stampOf(target), real });
    }
  }
}

/** The regular files in a tree, by relative name. No link is followed. */
export function filesBelow(directory: string, prefix = ""): string[] {
  return (entriesIn(`${directory}/${prefix}`) ?? []).flatMap((entry) => {
    const name = prefix + entry.name;
    return entry.isDirectory() ? filesBelow(directory, `${name}/`) : entry.isFile() ? [name] : [];
  });
}
