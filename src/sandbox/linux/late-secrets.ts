// Covers a secret that the user saves or creates while a sandbox lives. A mount lapses when its file is replaced, and
// a new file never had one.
import { statfsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { entryAt, identityAt, stampOf } from "../../platform/files.js";
import { watchDirectory } from "../../platform/watch.js";
import type { Profile } from "../../policy/profile.js";
import { isEnvFileName, isSecret } from "../../policy/secrets.js";
import { type Family, procText } from "./family.js";

/** How often directories that are not watched are searched, and the sandbox's writing is sampled. */
const POLL_MS = 100;
/** A new file may be the sandbox's own if that wrote something during this many polls. */
const SAMPLES = 3;
/** A background job that has lived this long has made the files that it starts with. */
const SETTLED_MS = 2000;
/** ext4, XFS, Btrfs, overlayfs and F2FS count the bytes that a process sends to the disk. */
const COUNTING = new Set([0xef53, 0x58465342, 0x9123683e, 0x794c7630, 0xf2f52010]);

export interface LateTerms {
  readonly profile: Profile;
  readonly family: Family;
  /** The workspace's files that were covered at the start. */
  readonly covered: readonly string[];
  /** Where a secret is most likely to appear. These are watched, with the directories of `covered`. */
  readonly directories: readonly string[];
  /** What the workspace held at the start that a survey tells of, and how to survey it again. */
  readonly known: ReadonlySet<string>;
  survey(): Promise<readonly string[]>;
  cover(path: string): Promise<void>;
  /** Called where a secret could not be covered. The sandbox must not go on. */
  onFailure(path: string): void;
}

/** A stand-in is made from the content, so it is out of date once that changes. */
const versionOf = (path: string): string | undefined =>
  isEnvFileName(basename(path)) ? `${identityAt(path)} ${stampOf(path)}` : identityAt(path);

export class LateSecrets {
  private readonly covered = new Map<string, string | undefined>();
  private readonly own = new Set<string>();
  private readonly unwatch: (() => void)[];
  private readonly counter: RegExp;
  private samples: number[] = [0];
  private timer: NodeJS.Timeout;
  private covering = 0;
  private leftAtMs = Infinity;
  private isClosed = false;

  constructor(private readonly terms: LateTerms) {
    const files = terms.covered.filter((path) => entryAt(path)?.isFile());
    for (const path of files) this.covered.set(path, versionOf(path));
    this.unwatch = [...new Set([...terms.directories, ...files.map(dirname)])].flatMap(
      (directory) => watchDirectory(directory, (name) => name && this.look(`${directory}/${name}`)) ?? [],
    );
    const isCounting = COUNTING.has(statfsSync(terms.profile.site.root).type);
    this.counter = isCounting ? /^write_bytes: (\d+)/m : /^wchar: (\d+)/m;
    this.timer = setTimeout(() => this.poll(), POLL_MS);
  }

  /** The command has ended, and left something running. */
  noteLeftRunning(): void {
    this.leftAtMs = Date.now();
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    for (const unwatch of this.unwatch) unwatch();
  }

  private async poll(): Promise<void> {
    const startedMs = Date.now();
    const found = await this.terms.survey().catch(() => []);
    if (this.isClosed) return;
    for (const path of [...this.covered.keys(), ...found.filter((each) => !this.terms.known.has(each))])
      this.look(path);
    this.samples = [...this.samples, this.bytesWritten()].slice(-SAMPLES);
    // A workspace that takes long to search is searched less often.
    this.timer = setTimeout(() => this.poll(), Math.min(10 * POLL_MS, Math.max(POLL_MS, 5 * (Date.now() - startedMs))));
  }

  private bytesWritten(): number {
    const counts = this.terms.family.members().map((pid) => Number(this.counter.exec(procText(pid, "io"))?.[1] ?? 0));
    return counts.reduce((sum, count) => sum + count, 0);
  }

  /** Tests and scaffolders make keys and env files, and go on to use them. The kernel does not say who made a file. */
  private mayBeOwn(path: string): boolean {
    if (isEnvFileName(basename(path)) && Date.now() - this.leftAtMs > SETTLED_MS) return false;
    const now = this.bytesWritten();
    return this.samples.some((sample) => sample !== now);
  }

  private look(path: string): void {
    const { profile } = this.terms;
    const wasCovered = this.covered.has(path);
    if (this.own.has(path) || (!wasCovered && !isSecret(profile.site, path))) return;
    const [stats, version] = [entryAt(path), versionOf(path)];
    if (!stats?.isFile() || (wasCovered ? this.covered.get(path) === version : stats.size === 0)) return;
    if (!wasCovered && (profile.accessTo(path) === "write" || this.mayBeOwn(path))) this.own.add(path);
    else void this.cover(path, version);
  }

  /** A mount takes some milliseconds, during which a server that watches the file would read it. So all is stopped. */
  private async cover(path: string, version: string | undefined): Promise<void> {
    const { family, cover, onFailure } = this.terms;
    this.covered.set(path, version);
    if (this.covering++ === 0) family.signal("SIGSTOP");
    try {
      await cover(path);
    } catch {
      if (versionOf(path) === version && !this.isClosed) onFailure(path);
    } finally {
      if (--this.covering === 0) family.signal("SIGCONT");
    }
  }
}
