import { join } from "node:path";
import type { Command, Effect } from "../../model/effect.js";
import { perObject, remembered } from "../../model/memory.js";
import type { Policy } from "../../model/policy.js";
import type { Word } from "../../model/word.js";
import { isWithin, pathFrom } from "../../platform/paths.js";
import type { ParsedArgv } from "../../programs/intent.js";
import type { Disk } from "../files/disk.js";
import type { Access } from "../files/survey.js";
import { fieldsOf, type Git, type IndexEntry, literal } from "./client.js";
import type { Repository } from "./finding.js";
import type { GitChange } from "./steps.js";
import type { Work } from "./work.js";

/** What one subcommand does, beyond reading its repository. */
export type Handler = (call: RepositoryCall) => Effect[];

type Options = ParsedArgv["options"];

const MAX_GUARDED_FILES = 200;

const oppositeOf = (name: string): string =>
  name.startsWith("--no-") ? `--${name.slice(5)}` : name.replace(/^--/, "--no-");

const isUndone = (names: readonly string[], later: Options): boolean =>
  later.some(({ names: [name = ""] }) => name.length > 5 && names.some((each) => oppositeOf(each).startsWith(name)));

export const textsOf = (words: readonly Word[]): string[] | undefined =>
  words.every(({ kind }) => kind === "known") ? words.map(({ text }) => text) : undefined;

const guardedAmong = perObject((_: readonly IndexEntry[]) => perObject((_: Policy) => new Map<Access, string[]>()));

/** One git or jj command, in the repository that it acts on. */
export class RepositoryCall {
  readonly work: Work;
  readonly root: string;
  /** The subcommand, by its main names. */
  readonly name: string;
  private readonly given: Readonly<Record<"own" | "global", Options>>;
  /** Absent where there is no repository yet, as when the line makes one. */
  readonly git: Git | undefined;
  /** The changed files that are links in one version or the other. Once rewritten, they may lead anywhere. */
  private readonly links = new Set<string>();

  constructor(
    readonly command: Command,
    readonly parsed: ParsedArgv,
    readonly cwd: string,
    readonly disk: Disk,
    readonly repository: Repository,
    readonly stdin: string | undefined,
  ) {
    this.work = disk.files.work;
    this.name = parsed.subcommand.join(" ");
    const isGlobal = ({ global }: Options[number]): boolean => global === true || this.name === "";
    this.given = { own: parsed.options.filter((option) => !isGlobal(option)), global: parsed.options.filter(isGlobal) };
    this.root = repository.checkout.root;
    this.git = repository.exists ? this.work.gitOf(repository.checkout) : undefined;
  }

  get operands(): readonly Word[] {
    return this.parsed.operands;
  }

  /** Whether the subcommand is given one of these options, and after it nothing that could be its opposite. */
  has(...spellings: string[]): boolean {
    const { own } = this.given;
    return own.some(
      ({ names }, index) => names.some((name) => spellings.includes(name)) && !isUndone(names, own.slice(index + 1)),
    );
  }

  values(spelling: string, where: "own" | "global" = "own"): Word[] {
    return this.given[where].filter(({ names }) => names.includes(spelling)).flatMap(({ value }) => value ?? []);
  }

  /** With no subcommand that the spec knows, every option is a global one. */
  options(where: "own" | "global"): Options {
    return this.given[where];
  }

  /** Whether an operand is known only at run time and could be anything, an option such as `--hard` included. */
  get hasWildWord(): boolean {
    return this.operands.slice(0, this.parsed.beforeDashes).some((word) => word.kind === "unknown" && !word.token);
  }

  /** Pathspecs that reach at least what the words do. None stands for everything. */
  pathspecs(words: readonly Word[]): string[] {
    const specs = words.flatMap((word) =>
      word.kind === "known" ? [word.text] : word.kind === "paths" ? word.roots.map(literal) : [":/"],
    );
    const isLiteral = this.parsed.options.some(({ names }) => names.includes("--literal-pathspecs"));
    return isLiteral ? specs.map((spec, index) => (words[index]?.kind === "known" ? literal(spec) : spec)) : specs;
  }

  /** Tells, without asking git, whether pathspecs reach a path. `unsure` is the answer for globs and magic. */
  reach(words: readonly Word[], unsure: boolean): (path: string) => boolean {
    const plain = textsOf(words)?.filter((text) => !/^:|[*?[\\]/.test(text));
    if (plain?.length !== words.length) return () => unsure;
    const roots = plain.map((text) => pathFrom(this.cwd, text));
    return (path) => roots.length === 0 || roots.some((root) => isWithin(path, root));
  }

  /** Where questions with the command's own pathspecs are asked. */
  get directory(): string {
    return isWithin(this.cwd, this.root) ? this.cwd : this.root;
  }

  /** The absolute paths in the answer to a question that prints names from the top, each ended by a NUL. */
  askNames(args: readonly string[], about: "history" | "files" = "history"): string[] | undefined {
    if (!this.git) return [];
    const answer = about === "files" ? this.git.askOfFiles(args, this.directory) : this.git.ask(args, this.directory);
    const names = fieldsOf(answer);
    return names && [...new Set(names)].map((name) => join(this.root, name));
  }

  /** The tracked files that pathspecs reach. With none, those below the command's directory. */
  trackedUnder(pathspecs: readonly string[]): string[] | undefined {
    return this.askNames(["ls-files", "-z", "--full-name", "--", ...pathspecs]);
  }

  /** The files that `git diff` would show for these revisions and pathspecs. */
  differing(revisions: readonly string[], pathspecs: readonly string[] = []): string[] | undefined {
    if (revisions.some((revision) => revision.startsWith("-") && revision !== "--cached")) return undefined;
    if (!this.git) return [];
    return this.changes(this.git.askOfFiles(["diff", ...RAW, ...revisions, "--", ...pathspecs], this.directory));
  }

  /** The files that these commits change. */
  changedBy(revisions: readonly string[]): string[] | undefined {
    if (revisions.some((revision) => revision.startsWith("-"))) return undefined;
    return this.git
      ? this.changes(this.git.ask(["log", "--no-walk", "--format=", "--root", "-m", ...RAW, ...revisions, "--"]))
      : [];
  }

  private changes(answer: string | undefined): string[] | undefined {
    if (answer === undefined) return undefined;
    return [...answer.matchAll(/:(\d+ \d+) [^\0]*\0([^\0]+)\0/g)].map(([, modes = "", name = ""]) => {
      const path = join(this.root, name);
      if (modes.includes("120000")) this.links.add(path);
      return path;
    });
  }

  guarded(paths: readonly string[], access: Access): string[] {
    return [...new Set(paths.filter((path) => this.disk.files.surveyor.guarded(path, access)))];
  }

  /** The paths that pathspecs spell out and that a rule keeps from being written, whether or not they would change. */
  ruledByName(pathspecs: readonly string[]): string[] {
    const paths = pathspecs.filter((spec) => !spec.startsWith(":")).map((spec) => pathFrom(this.cwd, spec));
    return paths.filter((path) => this.disk.files.surveyor.isRuled(path, "write"));
  }

  /** The guarded files that git tracks, or undefined where it cannot say. */
  guardedTracked(access: Access): string[] | undefined {
    const entries = this.git?.tracked();
    if (!entries) return this.git ? undefined : [];
    return remembered(guardedAmong(entries)(this.disk.context.policy), access, () =>
      this.guarded(
        entries.map(({ path }) => `${this.root}/${path}`),
        access,
      ),
    );
  }

  /** Reads of those of the files that are guarded. What comes out of git's objects, no sandbox can hide. */
  reads(paths: readonly string[] | undefined): Effect[] {
    const guarded = paths && this.guarded(paths, "read");
    const told = (guarded ?? []).slice(0, MAX_GUARDED_FILES).map((path): Effect => ({ kind: "read", path }));
    const isAll = guarded !== undefined && guarded.length <= MAX_GUARDED_FILES;
    return isAll ? told : [...told, { kind: "read", path: this.root, tree: "unsurveyed" }];
  }

  /** Writes of the work tree, in which these files get new content or go. */
  rewrites(paths: readonly string[] | undefined, replaces?: "replaces"): Effect[] {
    const guarded = paths && this.guarded(paths, "write");
    const isAll = guarded !== undefined && guarded.length <= MAX_GUARDED_FILES;
    const { layout } = this.disk.files;
    for (const path of paths ?? [this.root]) this.disk.noteRewritten(path);
    for (const path of paths?.filter((each) => this.links.has(each)) ?? []) layout.plan(path, { kind: "unknown" });
    if (!paths) layout.planUnpacking(this.root);
    return [
      {
        kind: "write",
        how: "write",
        path: this.root,
        ...(!isAll && { tree: "unsurveyed" }),
        ...(replaces && { replaces: true }),
      },
      ...(guarded ?? []).slice(0, MAX_GUARDED_FILES).map((path): Effect => ({ kind: "write", how: "write", path })),
    ];
  }

  history(): Effect {
    const sources = this.steps("fetched", "possibly").map(({ from }) => from);
    const awaitsFetch = sources.includes("directory") ? "directory" : sources[0];
    return { kind: "write", how: "history", path: this.repository.store, ...(awaitsFetch && { awaitsFetch }) };
  }

  run(why: string): Effect {
    return { kind: "run", command: this.command, why: `${this.title} ${why}` };
  }

  get title(): string {
    return [this.command.words[0], ...this.parsed.subcommand].join(" ");
  }

  /** The same call for a reading that may be wrong. No step that it notes counts as surely taken. */
  asPossibility(): RepositoryCall {
    return new RepositoryCall({ ...this.command }, this.parsed, this.cwd, this.disk, this.repository, this.stdin);
  }

  note(step: GitChange): void {
    this.work.steps.note(this.repository.checkout.commonDir, this.command, step);
  }

  steps<Kind extends GitChange["kind"]>(
    kind: Kind,
    certainty: "possibly" | "surely",
  ): Extract<GitChange, { kind: Kind }>[] {
    return this.work.steps.find(this.repository.checkout.commonDir, kind, certainty);
  }
}

/** Keeps a diff from the programs that attributes can name. */
const INERT_DIFF = "-z --no-renames --no-relative --no-ext-diff --no-textconv --ignore-submodules=dirty".split(" ");
const RAW = ["--raw", ...INERT_DIFF];
export const NAMES_ONLY: readonly string[] = ["--name-only", ...INERT_DIFF];

/** Makes a log print nothing but what its commits change. */
export const LOG: readonly string[] = ["--format=", "--no-notes", "--root", "--cc"];
