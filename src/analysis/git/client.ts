import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { remembered } from "../../model/memory.js";
import { systemPath } from "../../platform/bytes.js";
import { askGitIn, blanking } from "../../platform/git.js";
import type { AnalysisContext } from "../context.js";
import { readSmallFile } from "../files/layout.js";
import { nodeOnDisk, perSite } from "../files/snapshot.js";
import type { Checkout } from "../site.js";

/** How long all the questions of one call may take. */
const BUDGET_MS = 3000;

const SUBMODULE_MODE = "160000";
const KINDS: Readonly<Record<string, IndexEntry["kind"]>> = { [SUBMODULE_MODE]: "submodule", 120000: "link" };

export interface IndexEntry {
  readonly path: string;
  readonly kind: "file" | "link" | "submodule";
}

export interface Setting {
  /** With the section and the name in lower case. */
  readonly key: string;
  readonly value: string;
  /** Set by the repository or the command line, and not by the user's own files. */
  readonly isForeign: boolean;
}

/** The time that one call has left for asking git. */
export interface Budget {
  spentMs: number;
}

/** What has been found out about one repository. */
interface Known {
  readonly answers: Map<string, string | undefined>;
  readonly texts: Map<string, string>;
  /** Whether some config files match a hint. */
  readonly hints: Record<"own" | "all", Map<string, boolean>>;
  index?: readonly IndexEntry[] | undefined;
  refs?: ReadonlyMap<string, string> | undefined;
  submodules?: readonly string[];
}

const knownAt = perSite(() => new Map<string, Known>());

/** Asks git about one repository, without running anything that the repository names and without writing to it. */
export class Git {
  private readonly known: Known;

  constructor(
    readonly checkout: Checkout,
    private readonly context: AnalysisContext,
    private readonly budget: Budget,
  ) {
    const key = `${checkout.gitDir}\0${checkout.root}`;
    this.known = remembered(knownAt(context.site), key, () => ({
      answers: new Map(),
      texts: new Map(),
      hints: { own: new Map(), all: new Map() },
    }));
  }

  /**
   * The settings whose keys match, in rising precedence. `hint` is a pattern that the text of any file with such a
   * setting must match, since names in git's config have no escapes: most repositories then need no process.
   */
  settings(keys: RegExp, hint: RegExp): Setting[] | undefined {
    return this.settingsIf(hint, "all")?.filter(({ key }) => keys.test(key));
  }

  /** The settings that the repository itself makes, or none where its files do not match the hint. */
  ownSettings(hint: RegExp): Setting[] | undefined {
    return this.settingsIf(hint, "own")?.filter(({ isForeign }) => isForeign);
  }

  /** What the index holds, relative to the top of the work tree. */
  tracked(): readonly IndexEntry[] | undefined {
    this.known.index ??= fieldsOf(this.ask(["ls-files", "--stage", "-z"]))?.map((field) => ({
      path: field.slice(field.indexOf("\t") + 1),
      kind: KINDS[field.slice(0, 6)] ?? "file",
    }));
    return this.known.index;
  }

  /** The roots of the repositories that this one holds as entries, and that git therefore runs in as well. */
  submodules(): readonly string[] {
    this.known.submodules ??= (mayHoldSubmodule(join(this.checkout.gitDir, "index")) ? (this.tracked() ?? []) : [])
      .filter(({ kind }) => kind === "submodule")
      .map(({ path }) => join(this.checkout.root, path));
    return this.known.submodules;
  }

  /** The full name of the branch that is checked out, or undefined where HEAD is detached. */
  branch(): string | undefined {
    const named = /^ref: (.+)/.exec(remembered(this.known.texts, join(this.checkout.gitDir, "HEAD"), textOf))?.[1];
    // With the reftable format, the file is a placeholder.
    return named === "refs/heads/.invalid" ? this.ask(["symbolic-ref", "-q", "HEAD"])?.trim() : named;
  }

  /** The branches, the tags and each remote's HEAD by full name, with the ref that a symbolic one stands for. */
  refs(): ReadonlyMap<string, string> | undefined {
    if (this.known.refs) return this.known.refs;
    const patterns = ["refs/heads", "refs/tags", "refs/remotes/*/HEAD"];
    const lines = linesOf(this.ask(["for-each-ref", "--format=%(refname) %(symref)", ...patterns]));
    this.known.refs = lines && new Map(lines.map((line) => line.split(" ") as [string, string]));
    return this.known.refs;
  }

  /** The first remote branch of this name. */
  remoteBranch(name: string): string | undefined {
    return linesOf(this.ask(["for-each-ref", "--format=%(refname)", `refs/remotes/*/${name}`]))?.[0];
  }

  /** The commit that a revision names. */
  commitOf(revision: string): string | undefined {
    return this.ask(["rev-parse", "-q", "--verify", "--end-of-options", `${revision}^{commit}`])?.trim();
  }

  /** For a question about commits, refs or the index. Undefined where git fails or time runs out. */
  ask(args: readonly string[], cwd = this.checkout.root, input = ""): string | undefined {
    return this.spawn(args, cwd, [], input);
  }

  /** For a question that compares working files, which git would pass through their filters. */
  askOfFiles(args: readonly string[], cwd = this.checkout.root): string | undefined {
    const filters = this.settings(/^filter\..*\.(?:clean|smudge|process|required)$/s, /filter/i);
    return (
      filters &&
      this.spawn(
        args,
        cwd,
        filters.map(({ key }) => key),
      )
    );
  }

  private settingsIf(hint: RegExp, scope: "own" | "all"): readonly Setting[] | undefined {
    const isHinted = remembered(this.known.hints[scope], hint.source, () =>
      [...(scope === "all" ? this.userFiles() : []), ...this.ownFiles()]
        .map((file) => remembered(this.known.texts, file, textOf))
        .some((text) => hint.test(text) || /\[\s*include/i.test(text)),
    );
    return isHinted ? this.listSettings() : [];
  }

  private userFiles(): string[] {
    const { env, site } = this.context;
    return [
      env.GIT_CONFIG_SYSTEM ?? "/etc/gitconfig",
      join(env.XDG_CONFIG_HOME || join(site.home, ".config"), "git/config"),
      env.GIT_CONFIG_GLOBAL ?? join(site.home, ".gitconfig"),
    ];
  }

  private ownFiles(): string[] {
    return [join(this.checkout.commonDir, "config"), join(this.checkout.gitDir, "config.worktree")];
  }

  private listSettings(): Setting[] | undefined {
    const fields = this.ask(["config", "--list", "--show-scope", "-z"])?.split("\0");
    return fields?.flatMap((scope, index) => {
      const [, key, value = "true"] = /^([^\n]+)(?:\n(.*))?$/s.exec(fields[index + 1] ?? "") ?? [];
      // The settings of the command line are those that make this question inert.
      return index % 2 === 0 && key && scope !== "command"
        ? [{ key, value, isForeign: scope === "local" || scope === "worktree" }]
        : [];
    });
  }

  private spawn(args: readonly string[], cwd: string, blanked: readonly string[], input = ""): string | undefined {
    const key = [cwd, input, ...args].join("\0");
    if (this.known.answers.has(key)) return this.known.answers.get(key);
    const timeoutMs = Math.floor(BUDGET_MS - this.budget.spentMs);
    if (timeoutMs <= 0 || args.some((arg) => arg.includes("\0"))) return undefined;
    const variables = { GIT_DIR: this.checkout.gitDir, GIT_WORK_TREE: this.checkout.root, ...blanking(blanked) };
    const started = Date.now();
    const { status, stdout } = askGitIn(cwd, this.context.env, variables, { args, input, timeoutMs });
    this.budget.spentMs += Date.now() - started;
    const answer = status === 0 ? stdout : undefined;
    // Another call has its own time, and may get further.
    if (status !== null) this.known.answers.set(key, answer);
    return answer;
  }
}

/** False where an index lacks the four bytes of a submodule's mode, so that `git status` is judged with no process. */
function mayHoldSubmodule(index: string): boolean {
  if (!statSync(systemPath(index), { throwIfNoEntry: false })?.isFile()) return false;
  const mode = Buffer.alloc(4);
  mode.writeUInt32BE(Number.parseInt(SUBMODULE_MODE, 8));
  const bytes = readFileSync(systemPath(index));
  // A split index keeps most of its entries in another file, which its `link` extension names.
  return bytes.includes(mode) || bytes.includes("link\0");
}

/** A file that is there but cannot be read in bounded time, such as a pipe, is taken to include others. */
function textOf(file: string): string {
  if (file === "/dev/null" || nodeOnDisk(file).kind === "missing") return "";
  return readSmallFile(file) ?? "[include]";
}

/** The fields of an answer given with `-z`. */
export const fieldsOf = (answer: string | undefined): string[] | undefined => answer?.split("\0").filter(Boolean);

export const linesOf = (answer: string | undefined): string[] | undefined => answer?.split("\n").filter(Boolean);

/** A pathspec that names this path alone, whatever characters it holds. */
export const literal = (path: string): string => `:(literal)${path}`;
