import { isAbsolute, join } from "node:path";
import { remembered } from "../../model/memory.js";
import { isWithin } from "../../platform/paths.js";
import type { AnalysisContext } from "../context.js";
import { nodeOnDisk, readSmallFile } from "../files/layout.js";
import { perSite, type Snapshot, snapshotOf } from "../files/snapshot.js";
import type { Checkout } from "../site.js";
import { type IndexEntry, kindOfMode, mayHoldSubmodule, readIndex } from "./index-file.js";
import { isOnNoRemote, namesNothing } from "./revisions.js";

/** How long all the questions of one call may take. */
const BUDGET_MS = 3000;
const MAX_ANSWER_BYTES = 64 * 1024 * 1024;

/** Settings by which a question could start a program or write to the repository. */
const INERT: Readonly<Record<string, string>> = {
  "core.fsmonitor": "false",
  "core.hooksPath": "/dev/null",
  "diff.autoRefreshIndex": "false",
  "log.showSignature": "false",
  "submodule.recurse": "false",
  "status.submoduleSummary": "false",
};

const UNREADABLE = "[include]";

const PASSED_ON = ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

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
  submodules?: readonly string[];
}

const knownAt = perSite(() => new Map<string, Known>());

/** Asks git about one repository, without running anything that the repository names and without writing to it. */
export class Git {
  readonly snapshot: Snapshot;
  private readonly known: Known;

  constructor(
    readonly checkout: Checkout,
    private readonly context: AnalysisContext,
    private readonly budget: Budget,
  ) {
    this.snapshot = snapshotOf(context.site);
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
    if (this.known.index) return this.known.index;
    const file = join(this.checkout.gitDir, "index");
    this.known.index = nodeOnDisk(file).kind === "missing" ? [] : readIndex(file);
    this.known.index ??= fieldsOf(this.ask(["ls-files", "-v", "--stage", "-z"]))?.map((field) => ({
      path: field.slice(field.indexOf("\t") + 1),
      kind: kindOfMode(Number.parseInt(field.slice(2), 8)),
      isUnwatched: /^[a-zS]/.test(field),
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

  lacks(revision: string): boolean {
    const packed = this.packedRefs();
    return packed !== undefined && namesNothing(revision, this.checkout, this.snapshot, packed);
  }

  /** The first remote branch of this name. */
  remoteBranch(name: string): string | undefined {
    const packed = this.packedRefs();
    if (packed !== undefined && isOnNoRemote(name, this.checkout, this.snapshot, packed)) return undefined;
    return linesOf(this.ask(["for-each-ref", "--format=%(refname)", `refs/remotes/*/${name}`]))?.[0];
  }

  /** The commit that a revision names. */
  commitOf(revision: string): string | undefined {
    if (this.lacks(revision)) return undefined;
    return this.ask(["rev-parse", "-q", "--verify", "--end-of-options", `${revision}^{commit}`])?.trim();
  }

  /** For a question about commits, refs or the index. Undefined where git fails or time runs out. */
  ask(args: readonly string[], cwd = this.checkout.root, input = ""): string | undefined {
    return this.spawn(args, cwd, INERT, input);
  }

  /** For a question that compares working files, which git would pass through their filters. */
  askOfFiles(args: readonly string[], cwd = this.checkout.root): string | undefined {
    const filters = this.settings(/^filter\..*\.(?:clean|smudge|process|required)$/s, /filter/i);
    return filters && this.spawn(args, cwd, { ...INERT, ...Object.fromEntries(filters.map(({ key }) => [key, ""])) });
  }

  private packedRefs(): string | undefined {
    const text = remembered(this.known.texts, `${this.checkout.commonDir}/packed-refs`, textOf);
    return text === UNREADABLE ? undefined : text;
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
    const fields = this.spawn(["config", "--list", "--show-scope", "-z"], this.checkout.root, {})?.split("\0");
    return fields?.flatMap((scope, index) => {
      const [, key, value = "true"] = /^([^\n]+)(?:\n(.*))?$/s.exec(fields[index + 1] ?? "") ?? [];
      return index % 2 === 0 && key ? [{ key, value, isForeign: scope === "local" || scope === "worktree" }] : [];
    });
  }

  private spawn(
    args: readonly string[],
    cwd: string,
    settings: Readonly<Record<string, string>>,
    input = "",
  ): string | undefined {
    const key = [cwd, input, ...args].join("\0");
    if (this.known.answers.has(key)) return this.known.answers.get(key);
    const timeout = Math.floor(BUDGET_MS - this.budget.spentMs);
    if (timeout <= 0 || args.some((arg) => arg.includes("\0"))) return undefined;
    const started = Date.now();
    const { status, stdout } = process.getBuiltinModule("node:child_process").spawnSync("git", args, {
      cwd,
      env: this.environment(settings),
      input,
      stdio: [input === "" ? "ignore" : "pipe", "pipe", "ignore"],
      encoding: "utf8",
      maxBuffer: MAX_ANSWER_BYTES,
      timeout,
      killSignal: "SIGKILL",
    });
    this.budget.spentMs += Date.now() - started;
    const answer = status === 0 ? stdout : undefined;
    // Another call has its own time, and may get further.
    if (status !== null) this.known.answers.set(key, answer);
    return answer;
  }

  private environment(settings: Readonly<Record<string, string>>): NodeJS.ProcessEnv {
    const { env, site } = this.context;
    const isPlantable = (directory: string): boolean =>
      !isAbsolute(directory) || [...site.workspaces, ...site.tempDirs].some((root) => isWithin(directory, root));
    const entries = Object.entries(settings);
    return {
      ...Object.fromEntries(PASSED_ON.map((name) => [name, env[name]])),
      PATH: [...(env.PATH?.split(":") ?? []).filter((each) => !isPlantable(each)), "/usr/bin", "/bin"].join(":"),
      LC_ALL: "C",
      GIT_DIR: this.checkout.gitDir,
      GIT_WORK_TREE: this.checkout.root,
      GIT_OPTIONAL_LOCKS: "0",
      // A partial clone fetches what it lacks, by a transport that its config names.
      GIT_NO_LAZY_FETCH: "1",
      GIT_ALLOW_PROTOCOL: "none",
      GIT_CONFIG_COUNT: String(entries.length),
      ...Object.fromEntries(
        entries.flatMap(([key, value], index) => [
          [`GIT_CONFIG_KEY_${index}`, key],
          [`GIT_CONFIG_VALUE_${index}`, value],
        ]),
      ),
    };
  }
}

/** A file that is there but cannot be read in bounded time, such as a pipe, is taken to include others. */
function textOf(file: string): string {
  if (file === "/dev/null" || nodeOnDisk(file).kind === "missing") return "";
  return readSmallFile(file) ?? UNREADABLE;
}

/** The fields of an answer given with `-z`. */
export const fieldsOf = (answer: string | undefined): string[] | undefined => answer?.split("\0").filter(Boolean);

export const linesOf = (answer: string | undefined): string[] | undefined => answer?.split("\n").filter(Boolean);
