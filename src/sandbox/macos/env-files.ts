// Seatbelt refuses a hidden file, and cannot show its copy instead. So the copies are linked in a tree of their own, at
// their files' paths, where the start-up hooks of Node, Python, Ruby and bash look for them.
import { type FSWatcher, mkdirSync, renameSync, symlinkSync, watch } from "node:fs";
import { dirname } from "node:path";
import type { Site } from "../../model/site.js";
import { shellQuote } from "../../model/text.js";
import type { Withheld } from "../../model/withheld.js";
import { entryAt, namesIn, stampOf } from "../../platform/files.js";
import { escapeGlob } from "../../policy/match-path.js";
import { shortPath } from "../../policy/places.js";
import type { Profile } from "../../policy/profile.js";
import type { Mounts } from "../layout/mounts.js";
import type { KeptBack } from "../secrets/kept-back.js";
import { accessIn } from "./profile.js";

/** A profile cannot change once it is loaded, so the usual names are closed before the user saves one. */
const USUAL_NAMES = [".env", ".env.development", ".env.production", ".env.test"]
  .flatMap((name) => [name, `${name}.local`])
  .concat(".dev.vars");

/** They mark a project with a program that has no such hook. */
const UNHOOKED =
  /^(?:go\.mod|Cargo\.toml|composer\.json|bun\.lockb?|deno\.jsonc?|pom\.xml|build\.gradle(?:\.kts)?|mix\.exs|Package\.swift|pubspec\.yaml|.*\.(?:csproj|sln)|makefile|\.?justfile|taskfile\.ya?ml)$/i;

const SETTLING_MS = 500;

export class EnvFiles {
  /** The absent ones that code may make, and not read. */
  readonly awaited: readonly string[];
  /** By real path. */
  private readonly copies = new Map<string, { copy?: string; stamp?: string }>();
  private readonly watchers: FSWatcher[];
  private settling: NodeJS.Timeout | undefined;

  constructor(
    private readonly profile: Profile,
    private readonly keptBack: KeptBack,
    mounts: Mounts,
    readonly tree: string,
  ) {
    // Tools that start a project write one, and then fill it in.
    this.awaited = profile.site.workspaces
      .filter((root) => namesIn(root).some((name) => name !== ".git"))
      .flatMap((root) => USUAL_NAMES.map((name) => `${root}/${name}`))
      .filter((path) => !entryAt(path) && accessIn(mounts, path) !== "hidden" && profile.accessTo(path) === "hidden");
    for (const [path, { kind }] of mounts) if (kind === "blocked") this.copy(path);
    for (const path of this.awaited) {
      this.copies.set(path, {});
      // A hook waits a moment at a link that leads nowhere.
      this.show(path, `${tree}.awaited`);
    }
    this.watchers = [...new Set(this.paths.map(dirname))].flatMap((directory) => {
      try {
        return watch(directory, () => this.refresh()).on("error", () => undefined);
      } catch {
        // The copies then stay as they are.
        return [];
      }
    });
  }

  get paths(): string[] {
    return [...this.copies.keys()];
  }

  show(path: string, copy: string): void {
    mkdirSync(dirname(this.tree + path), { recursive: true });
    symlinkSync(copy, `${this.tree}.draft`);
    renameSync(`${this.tree}.draft`, this.tree + path);
  }

  /** Those in these directories whose copies nothing has read, where some program may have tried the real file. */
  unread(directories: readonly string[]): Withheld[] {
    return [...this.copies]
      .filter(([path, { copy }]) => copy && directories.includes(dirname(path)) && !entryAt(copy)?.atimeMs)
      .filter(([path]) => namesIn(dirname(path)).some((name) => UNHOOKED.test(name)))
      .map(([path]) => unreadable(this.profile.site, path));
  }

  close(): void {
    clearTimeout(this.settling);
    for (const watcher of this.watchers) watcher.close();
  }

  private settle(): void {
    this.settling = undefined;
    this.refresh(true);
  }

  private copy(path: string): void {
    const stamp = stampOf(path);
    const copy = this.keptBack.copyOf(path);
    if (copy === undefined) return;
    this.copies.set(path, { copy, stamp });
    this.show(path, copy);
  }

  /** A file that is being saved is empty for a moment, and a program that read it then would get no settings. */
  private refresh(takesEmpty = false): void {
    try {
      for (const [path, { stamp }] of this.copies) {
        if (stampOf(path) === stamp) continue;
        if (takesEmpty || entryAt(path)?.size !== 0) this.copy(path);
        else this.settling ??= setTimeout(() => this.settle(), SETTLING_MS);
      }
    } catch {
      // The command's directory has been removed.
    }
  }
}

function unreadable(site: Site, file: string): Withheld {
  const rule = `use_file(${escapeGlob(shortPath(site, file))})`;
  return {
    what: `${shortPath(site, file)} from programs other than Node, Python and Ruby`,
    rules: [rule],
    advice: `On macOS they get no copy with stand-ins, and may go on without the file. If one needs it, start it from a bash script that sources the file, or ask with --with ${shellQuote(rule)}.`,
  };
}
