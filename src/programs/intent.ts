import type { Command, Destruction, Target } from "../model/effect.js";
import type { TreeFilter, Word } from "../model/word.js";

interface Reach {
  readonly recursive?: boolean;
  readonly followsLinks?: boolean;
  /** What a copy or an archive is told to leave out. */
  readonly filter?: TreeFilter;
}

interface OnPath {
  readonly path: Word;
  /** The word is a path only if there is a file of that name. */
  readonly ifPresent?: boolean;
}

/** What a command line asks for, going by its words alone. Analysis resolves intents against the disk into effects. */
export type Intent =
  /** `own` changes owner or mode. A recursive `read` copies or archives, so it may not be left incomplete. */
  | ({ readonly kind: "list" | "read" | "delete" | "own" } & OnPath & Reach)
  /** A recursive `write` puts unknown files below the path, as unpacking does. `keeps` leaves existing content. */
  | ({ readonly kind: "write"; readonly recursive?: boolean; readonly keeps?: boolean } & OnPath)
  /** Reads the files under `root` that match, and still makes sense with some of them hidden. */
  | {
      readonly kind: "search";
      readonly root: Word;
      readonly filter: TreeFilter;
      /** Standard input is searched instead, where that is a pipe or a file. */
      readonly unlessPiped?: boolean;
    }
  | ({
      readonly kind: "transfer";
      readonly how: "copy" | "move" | "link" | "symlink";
      readonly sources: readonly Word[];
      readonly target: Word;
      /** `into` as with `-t`, `onto` as with `-T`; otherwise the disk decides. */
      readonly placement?: "into" | "onto";
    } & Reach)
  /** A URL, `host`, `host:port` or `user@host:path`. */
  | { readonly kind: "fetch" | "send"; readonly url: Word }
  | { readonly kind: "service-read"; readonly why?: string }
  | {
      readonly kind: "service-change";
      readonly why?: string;
      readonly destroys?: readonly Destruction[];
      /** Where a command changes several things, each is an intent. */
      readonly target?: Target;
      readonly says?: string;
    }
  | { readonly kind: "run"; readonly why: string; readonly destroys?: readonly Destruction[] }
  | {
      readonly kind: "secret";
      readonly source: "environment" | "service";
      readonly why: string;
      /** It prints only these variables, so it is a secret only if one of them is. */
      readonly variables?: readonly string[];
    }
  | { readonly kind: "unknown" | "forbidden"; readonly why: string }
  /** Later intents of this command are relative to another directory, as with `make -C`. */
  | { readonly kind: "chdir"; readonly path: Word }
  /** Starts another command: a wrapper, `sudo`, `xargs`, `find -exec`. */
  | {
      readonly kind: "exec";
      readonly argv: readonly Word[];
      readonly env?: readonly { readonly name: string; readonly value: Word }[];
      readonly elevated?: boolean;
      /** Started by a runner that is itself `run`, as with `npx`: what allows the runner allows this command's `run`. */
      readonly runner?: boolean;
      /** Further words come from standard input, or from `from`: at the end, or in place of `placeholder`. */
      readonly feed?: { readonly placeholder?: string; readonly from?: Output };
    }
  /** Hands a script to a shell: `-c` text, a file, or standard input. `args` starts at `$0`. */
  | {
      readonly kind: "script";
      readonly source: { readonly text: Word } | { readonly file: Word } | "stdin";
      readonly args: readonly Word[];
      readonly dialect: "bash" | "zsh";
    }
  /** An interpreter that takes its program from standard input: `run` for a heredoc or a file, `unknown` for a pipe. */
  | { readonly kind: "code-from-stdin" }
  /** What this does depends on a repository. Analysis reads `Reading.parsed` and asks git. */
  | { readonly kind: "repository" };

/** What a command prints, where that is known or bounded. */
export type Output =
  /** Paths at or under the roots, one a line. */
  | { readonly kind: "paths"; readonly roots: readonly Word[]; readonly filter: TreeFilter }
  /** Some of the lines of its standard input, unchanged: `sort`, `head`, `grep -v`. */
  | { readonly kind: "subset" }
  /** One bare token, such as a count, a date or a hash. */
  | { readonly kind: "token" };

export interface ParsedArgv {
  /** The subcommand path by main names: `["stash", "drop"]`. */
  readonly subcommand: readonly string[];
  /** In order, each with all its spellings. `global` ones came before the subcommand. */
  readonly options: readonly { readonly names: readonly string[]; readonly value?: Word; readonly global?: boolean }[];
  readonly operands: readonly Word[];
  /** How many operands came before `--`, where there was one. */
  readonly beforeDashes?: number;
}

export interface Reading {
  readonly command: Command;
  /** Empty for a command that is understood and touches nothing. */
  readonly intents: readonly Intent[];
  readonly output?: Output;
  readonly parsed?: ParsedArgv;
  /** Where one of these project files is there and matches its pattern, the service read is `instead`. */
  readonly settings?: {
    readonly files: readonly { readonly name: string; readonly pattern: string }[];
    readonly instead: "run" | "service-change";
  };
}
