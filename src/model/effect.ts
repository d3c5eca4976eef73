import type { Tier } from "./tier.js";

/** In a command's `spellings`, a word that neither the line nor the repository settles. */
export const UNRESOLVED = "(unresolved)";

/** What a service change acts on, however the command is spelt. `change(...)` rules match this. */
export interface Target {
  /** A family, then its own words: `push example.com/dev/project feature-branches`, `ssh build.example.com`. */
  readonly name: readonly string[];
  /** An `unresolved` one has only its family, and no `change` rule allows it. */
  readonly form?: "destructive" | "unresolved";
  /** What names a destructive form, where that takes less than the whole command: `--force`. */
  readonly how?: readonly string[];
}

/** One simple command, after quoting, wrappers and nested shells are resolved. */
export interface Command {
  /** The program (by base name, where its path is a trusted one), then its arguments. */
  readonly words: readonly string[];
  /** Indices of words that are known only at run time. Those hold their source text. */
  readonly unknown?: readonly number[];
  /** How many leading words reach the end of the subcommand: 2 for `git push x`, 3 for `npm run build`. */
  readonly stem: number;
  /** What the words mean, where the program's spec could read them. Deny and ask rules match on this. */
  readonly meaning?: {
    /** The program, its subcommands by their main names, then its operands. No options or option values. */
    readonly operands: readonly string[];
    /** Each option in force, with all its spellings. */
    readonly options: readonly { readonly names: readonly string[]; readonly value?: string }[];
    /** Some option is not in the spec, so the word after it may be its value or an operand. */
    readonly guessed?: true;
    /** Other ways to write `operands`: `git push origin main` for a bare `git push` on main. */
    readonly spellings?: readonly (readonly string[])[];
  };
  readonly target?: Target;
  /** Why no allow rule may match: `sudo`, or a variable such as `PATH` that changes what runs. */
  readonly altered?: string;
  /** The secrets among its words and in its input, by its spec. They are never stored. */
  readonly typed?: readonly string[];
  /** The runner that started it, where that has an effect of its own: `uv run pytest` for `pytest`. */
  readonly runner?: Command;
}

/** Text in one of a command's words. */
export interface Mark {
  /** Index into `Command.words`. */
  readonly word: number;
  readonly text: string;
}

/** One way in which a command cannot be taken back, or hands out access. */
export interface Destruction {
  /** What is lost, in words that follow "This": "deletes the volumes and the data in them". */
  readonly loses: string;
  /** What an allow rule must spell out to cover it. With none, no rule can. */
  readonly marks: readonly Mark[];
  /** It turns on something that is known only at run time. */
  readonly unsure?: true;
}

interface Origin {
  /** The simple command behind the effect. A redirection or a file tool has none. */
  readonly command?: Command;
  /** Index into `Analysis.parts`. */
  readonly part?: number;
}

interface OnPath extends Origin {
  /** Absolute, with symlinks followed. */
  readonly path: string;
  /** The absolute path as it was named, where a symlink made it differ. Restrictions hold for both. */
  readonly via?: string;
  /**
   * Set where the effect reaches everything below `path`. In a `surveyed` tree, every secret, protected or
   * rule-guarded file that is reached has an effect of its own. An `unsurveyed` tree may hold anything.
   */
  readonly tree?: "surveyed" | "unsurveyed";
  /** Where the file is not what its name says: a key that is public or a test's fixture, or settings with a token in them. */
  readonly holds?: "nothing-secret" | "token";
}

export interface ReadEffect extends OnPath {
  readonly kind: "read";
  /** A search merely passes over this, so a sandbox may hide it and let the search go on. */
  readonly passing?: true;
  /** What is read only becomes variables, as in `export $(cat .env)`. */
  readonly exported?: true;
}

export interface WriteEffect extends OnPath {
  readonly kind: "write";
  /** `delete` is also the source of a move; `own` changes owner or mode; `history` is git's or jj's own bookkeeping. */
  readonly how: "write" | "delete" | "own" | "history";
  /** `--with` has asked for a socket or a device, to talk to what is behind it. */
  readonly connects?: true;
  /** It deletes or overwrites something that may be uncommitted work, so an undo point is taken first. */
  readonly replaces?: true;
  /**
   * It may take in commits that the line has yet to fetch, so what it changes is judged again once they are in.
   * A `directory` may hold anything that the agent put there.
   */
  readonly awaitsFetch?: "remote" | "directory";
}

export interface UrlEffect extends Origin {
  readonly kind: "fetch" | "send";
  /** Lower case, as the WHATWG URL parser gives it. Absent where it is known only at run time. */
  readonly host?: string;
  readonly port?: number;
}

export interface CommandEffect extends Origin {
  /**
   * `invoke` stands for every simple command, however harmless, so that command rules meet it.
   * `unconfined` is a request to run outside the sandbox, by `--with 'unconfined(...)'`.
   */
  readonly kind: "invoke" | "run" | "service-read" | "service-change" | "unconfined";
  readonly command: Command;
  /** A few plain words: why the code cannot be seen into, or what changes. */
  readonly why?: string;
  /** On a `run`: a hook, a filter or the like, which can run in the sandbox while git itself runs outside. */
  readonly startedByGit?: true;
  /** A `run` only because of a variable that the line sets. */
  readonly byVariable?: true;
  /** A `run` of a known program that lists or signals processes, and in the sandbox meets only the agent's. */
  readonly onProcesses?: "list" | "signal";
  /** What will happen, as a sentence without its full stop, where more is known than the words show. */
  readonly says?: string;
  /** Set, and not empty, where a service change or a `run` is destructive. */
  readonly destroys?: readonly Destruction[];
}

export interface ToolEffect extends Origin {
  readonly kind: "tool";
  readonly name: string;
  /** The MCP server, for an MCP tool. */
  readonly server?: string;
  /** The tier that the tool declares. With none it needs `full-access`. */
  readonly tier?: Tier;
  /** The tool signs, which always asks. */
  readonly signs?: true;
  /** A hash of an MCP tool's description and schema. Grants lapse when it changes. */
  readonly digest?: string;
}

export type Effect =
  | ReadEffect
  | WriteEffect
  | UrlEffect
  | CommandEffect
  | ToolEffect
  /** Gives contained code the real file, and the model nothing. */
  | (OnPath & { readonly kind: "use" })
  /** Has the proxy put the real value of a variable or setting into contained code's requests to one host. */
  | (Origin & { readonly kind: "send-secret"; readonly name: string; readonly host: string; readonly port?: number })
  /** Names and metadata only. */
  | (OnPath & { readonly kind: "list" })
  /** Loses work that no remaining commit, ref or remote holds. `files` is capped; `why` says how many in all. */
  | (Origin & {
      readonly kind: "discard";
      readonly why: string;
      readonly files: readonly string[];
      /** How many files there are, where `files` may name only the first. */
      readonly total?: number;
      /** The file or tree, where it is lost because undo cannot save it. */
      readonly unsaved?: string;
      readonly tree?: "surveyed";
      /** Code could merely happen to change it, so a sandbox may keep it read-only and let the code run. */
      readonly passing?: true;
    })
  /** Shows a secret that is not a file. A sandbox withholds the `environment` kind, and cannot withhold the others. */
  | (Origin & { readonly kind: "secret"; readonly source: "environment" | "service"; readonly why: string })
  /** Not even the program can be named. */
  | (Origin & { readonly kind: "unknown"; readonly why: string })
  /** A part of the floor that no path shows: a fork bomb, a command that changes the gate, a raw signing key. */
  | (Origin & { readonly kind: "forbidden"; readonly why: string })
  /** Understood, and touches nothing: an assignment, a comment, a host's bookkeeping tool. */
  | (Origin & { readonly kind: "none" });

/** A top-level command of a line, between `&&`, `||`, `;`, `|` and newlines, with its redirections. */
export interface Part {
  /** The part as a script of its own, heredoc bodies included. */
  readonly text: string;
  /** The operator that follows it: `&&`, `||`, `;`, `|`, `|&` or `&`; empty for the last. */
  readonly operator: string;
  /** A bare `cd`: it must run in the shell that joins the parts, and later parts inherit the directory. */
  readonly changesDirectory?: true;
}

/** What a call would do. */
export interface Analysis {
  /** Never empty. */
  readonly effects: readonly Effect[];
  /** For a shell call, the text to run: the command, with any `sallyport run -- X` in it replaced by X. */
  readonly script?: string;
  /**
   * Present where the script has several parts that share no shell state but the directory, so that each may run
   * in a shell of its own. Every effect then has a `part`, except those asked for by `--with`, which hold for all.
   */
  readonly parts?: readonly Part[];
}

export const isDestructive = (effect: Effect): effect is CommandEffect & { destroys: readonly Destruction[] } =>
  "destroys" in effect && effect.destroys !== undefined;

/** Code that cannot be seen into, whether or not its program can be named. */
export const isCode = ({ kind }: Effect): boolean => kind === "run" || kind === "unknown";
