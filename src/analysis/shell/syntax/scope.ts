import type { Script } from "./syntax.js";
import type { Value } from "./value.js";

/** The little of the disk that globs need. */
export interface Directories {
  entries(directory: string): readonly string[];
  isDirectory(path: string): boolean;
  isLink(path: string): boolean;
  /** Whether it depends on an earlier part of the line what is there. */
  isInDoubt(path: string): boolean;
}

/** What expansion needs from the shell around it. */
export interface Scope {
  readonly cwd: string | undefined;
  /** The shell may be zsh, which reads some of the same text otherwise. */
  readonly zsh: boolean;
  readonly directories: Directories;
  hasOption(name: string): boolean;
  /** Asked only where zsh and bash part ways. Asking has the line followed twice, once with each answer. */
  goesAsZsh(): boolean;
  /** The items of a variable, or of `@`: none where it is unset, one for a scalar. */
  lookup(name: string): readonly Value[];
  /** The variable's value is being put into a word, where it may be seen. */
  disclose(name: string): void;
  assign(name: string, value: Value): void;
  homeOf(user: string): string | undefined;
  /** Follows a substituted script, and gives what it prints. */
  capture(script: Script, source: string): Value;
  /** Follows a process substitution, and gives the path that stands for it. */
  connect(script: Script, operator: "<" | ">"): Value;
  /** A glob gave these absolute paths. `whole` is the directory of which they are all there is, if there is one. */
  noteMatches(paths: readonly string[], whole: string | undefined): void;
  /** Code may run that cannot be named (`unknown`), or that only the user's own environment could hold (`run`). */
  doubt(kind: "run" | "unknown", why: string): void;
  /** An expansion may end in an error, and then the command does not run, and prints nothing. */
  mayFail(): void;
  /** Counts work against the line's limit. */
  spend(steps: number): void;
}
