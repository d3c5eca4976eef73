import { basename, dirname, resolve } from "node:path";
import type { Command, CommandEffect } from "../../model/effect.js";
import type { Word } from "../../model/word.js";
import { holdsNumber, isInheritedSecret, itemsOf, runsAsCode } from "./environment.js";
import { type Frame, followInSubshell, type Input, UNSEEN } from "./frame.js";
import { type State, type Variable, withOption, withVariable } from "./state.js";
import { followArithmetic } from "./syntax/arithmetic.js";
import type { Directories, Scope } from "./syntax/scope.js";
import type { Script } from "./syntax/syntax.js";
import { concat, literal, token, unknown, type Value, wordOf } from "./syntax/value.js";
import type { Trace } from "./trace.js";

/** What a process substitution is replaced by. */
export const PIPE_PATH = "/dev/fd/63";

/** Parameters whose value comes from earlier commands, or from being in the same shell as them. */
const SHELL_WIDE = /^(?:[?$!_-]|PIPESTATUS|OLDPWD|SECONDS|BASH_REMATCH)$/;

const shellRuns = (why: string): CommandEffect => ({
  kind: "run",
  why,
  command: { words: ["(shell)"], stem: 1, altered: why },
});

/** The shell while it carries out one command. Expansions and builtins change `state` as they go. */
export class Step implements Scope {
  readonly trace: Trace;
  /** Whether a command substitution has run, which gives a bare assignment its exit status. */
  hasSubstituted = false;
  /** Whether an expansion may have ended in an error. */
  mayHaveFailed = false;
  /** Set while words are expanded only to be tested for being empty. */
  isDiscreet = false;
  /** Why no allow rule may match the command, where one of its own words has shown that. */
  altered: string | undefined;
  /** What the latest process substitution prints. */
  piped: Value | undefined;

  /** The program that this step has started, where it is surely the one that it seems. */
  program: Command | undefined;

  constructor(
    public state: State,
    readonly frame: Frame,
  ) {
    this.trace = frame.trace;
  }

  get cwd(): string | undefined {
    return this.state.cwd;
  }

  get zsh(): boolean {
    return this.frame.dialect === "zsh";
  }

  get directories(): Directories {
    const { disk } = this.trace;
    return {
      entries: (directory) => disk.entries(directory),
      isDirectory: (path) => disk.kindOf(path) === "directory",
      isInDoubt: (path) => disk.kindOf(path) === "unknown",
      isLink: (path) => disk.realPath(path) !== resolve(disk.realPath(dirname(path)), basename(path)),
    };
  }

  hasOption(name: string): boolean {
    return this.state.options.includes(name);
  }

  goesAsZsh(): boolean {
    if (!this.zsh) return false;
    this.trace.dependsOnShell = true;
    return this.trace.shell === "zsh";
  }

  lookup(name: string): readonly Value[] {
    if (SHELL_WIDE.test(name) || this.trace.earlierVariables?.has(name)) this.trace.needsOneShell = true;
    return itemsOf(name, this.state, this.trace.context);
  }

  disclose(name: string): void {
    const variable = this.state.variables.get(name);
    if ((variable && !variable.inherits) || (this.isDiscreet && !this.hasOption("xtrace"))) return;
    if (isInheritedSecret(name, this.trace.context)) {
      this.trace.add({ kind: "secret", source: "environment", why: `uses the secret variable ${name}` });
    }
  }

  /** Sets a scalar, or the first item of an array. */
  assign(name: string, value: Value): void {
    this.assignItems(name, [value, ...(this.state.variables.get(name)?.items.slice(1) ?? [])]);
  }

  assignItems(name: string, items: readonly Value[], marks: Partial<Variable> = {}): void {
    const before = this.state.variables.get(name);
    const attribute = marks.attribute ?? before?.attribute;
    if (attribute === "integer" || holdsNumber(name)) for (const item of items) followArithmetic(item, this);
    if (items.some((item) => runsAsCode(name, item, this.zsh)))
      this.doubt("unknown", `the shell acts on what ${name} holds`);
    if (name === "GLOBIGNORE") this.state = withOption(this.state, "unknown-globs");
    if (name === "path" && this.zsh) this.assign("PATH", unknown("$path"));
    const stored = attribute === "integer" ? token(`$${name}`) : unknown(`$${name}`);
    this.declare(name, {
      items: attribute ? items.map(() => stored) : items,
      exported: before?.exported || this.hasOption("allexport"),
      inherits: attribute === "fixed" && before?.inherits,
      ...marks,
    });
  }

  /** Changes some of what is known of a variable, and keeps the rest. */
  declare(name: string, marks: Partial<Variable>): void {
    this.spend(this.state.variables.size / 100);
    const before = this.state.variables.get(name) ?? { items: this.lookup(name), inherits: true };
    this.state = withVariable(this.state, name, { ...before, ...marks });
  }

  homeOf(user: string): string | undefined {
    const { site, env } = this.trace.context;
    if (user === "" || user === env.USER || user === basename(site.home)) return site.home;
    return user === "root" ? "/root" : undefined;
  }

  capture(script: Script, source: string): Value {
    this.hasSubstituted = true;
    const { output } = followInSubshell(
      script,
      this.state,
      source.startsWith("`") ? { ...this.frame, quoted: true } : this.frame,
    );
    return concat(
      output.map((piece, index) => {
        if (piece.kind !== "text") return { ...piece, text: source, several: false };
        return index === output.length - 1 ? { kind: "text", text: withoutLastNewlines(piece.text) } : piece;
      }),
    );
  }

  connect(script: Script, operator: "<" | ">"): Value {
    const input: Input = operator === ">" ? { from: "pipe", value: UNSEEN } : this.frame.input;
    const { state, frame } = this;
    this.piped = this.trace.alongside(() =>
      followInSubshell(script, state, { ...frame, input, forks: frame.forks + 1 }),
    ).output;
    return literal(PIPE_PATH);
  }

  noteMatches(paths: readonly string[], whole: string | undefined): void {
    for (const path of paths) this.trace.matched.add(endsInDots(path) ? path : resolve(path));
    if (whole !== undefined) this.trace.sweeps.push({ directory: whole, left: new Set(paths) });
  }

  doubt(kind: "run" | "unknown", why: string): void {
    this.trace.add(kind === "run" ? shellRuns(why) : { kind, why });
  }

  /** For variables whose names are known only at run time. */
  doubtVariables(why: string): void {
    this.trace.add({ ...shellRuns(why), byVariable: true });
  }

  mayFail(): void {
    this.mayHaveFailed = true;
  }

  /** What comes next is followed as bash would run it, which another shell may not. */
  needsBash(): void {
    if (this.frame.dialect === "posix")
      this.doubt("run", "sh may not be bash, and would then read this script otherwise");
  }

  spend(steps: number): void {
    this.trace.spend(steps);
  }

  wordOf(value: Value): Word {
    return wordOf(value, this.cwd);
  }
}

export const endsInDots = (path: string): boolean => /\/\.\.?\/?$/.test(path);

function withoutLastNewlines(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n") end--;
  return text.slice(0, end);
}

/** A simple command whose words are expanded. */
export interface Call {
  readonly name: string;
  readonly args: readonly Value[];
  readonly step: Step;
}
