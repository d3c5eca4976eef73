import type { TreeFilter } from "../model/word.js";

/**
 * A list of names: commas part the entries, and spaces part the spellings of one entry, the main one first.
 * So `-r --reverse, -u` is two options, and `install i add, remove rm` is two subcommands.
 */
export type Names = string;

/** What a command does in itself, whatever its operands are. */
export const DEEDS = [
  "nothing",
  "run",
  "service-read",
  "service-change",
  /** Prints credentials that a service or a credential store holds. */
  "secret",
  /** Prints environment variables. */
  "environment",
  "unknown",
  "code-from-stdin",
  /** Its code makes a commit or a tag, when it starts at the top of a repository. That asks before anything is changed. */
  "commits",
  "repository",
] as const;
export type Deed = (typeof DEEDS)[number];

/** What an operand, or an option's value, stands for. */
export const ROLES = [
  "text",
  /** Digits. Anything else shows that the program reads this option in another way, and is not understood. */
  "number",
  /** Becomes part of a host's name. Anything but letters, digits, `-` and `_` could name another host. */
  "label",
  /** Text that belongs to the command's stem, as a package script's name does. */
  "name",
  /** Names code, or a setting that could: the command becomes `run`, or a service change. */
  "code",
  /** A file of code or settings: read, and otherwise as `code`. */
  "code-file",
  /** This word and all after it belong to the code that runs, and are not read as options. */
  "rest",
  "list",
  "list-tree",
  "read",
  "read-tree",
  "search",
  "write",
  /** As `write`, but `-` is standard output. */
  "output",
  /** A write that leaves what is there: appending, touching, making a directory. */
  "append",
  /** Read, then written. */
  "edit",
  "write-tree",
  "delete",
  "delete-tree",
  "own",
  "own-tree",
  /** Text, or a file to read after a leading `@`. */
  "data",
  /** Text, or a file to read after `name@`, `name=@` or `name=<`. */
  "field",
  /** A filter of jq. */
  "jq",
  "fetch",
  "send",
  "chdir",
  /** This word and all after it are another command. */
  "command",
  /** This word and all after it are joined with spaces and given to a shell. */
  "command-line",
  /** Text that is given to a shell. */
  "script",
] as const;
export type Role = (typeof ROLES)[number];

/**
 * A role means that the option takes a value, and a list of roles that it takes several. With `?`, the value may only
 * be attached (`-i.bak`, `--color=auto`). A deed is an option without a value that adds that deed.
 */
export type OptionRole = "flag" | Role | `${Role}?` | Deed | readonly Role[];

export interface Operands {
  readonly first?: readonly Role[];
  /** Without it, further operands are text to a command with a deed, and not understood by any other. */
  readonly each?: Role;
  readonly last?: Role;
  /** The operand that is implied where `each` gets none. */
  readonly default?: string;
  /** The default is not used where standard input is a pipe or a file. */
  readonly prefersInput?: boolean;
}

/** Code for what data cannot say, in `readers/`. */
export type ReaderName =
  | "after-dashes"
  | "api"
  | "awk"
  | "aws"
  | "azure"
  | "bucket-copy"
  | "chmod"
  | "compressor"
  | "container"
  | "copy"
  | "curl"
  | "database-shell"
  | "date"
  | "dd"
  | "device"
  | "env"
  | "fd"
  | "find"
  | "grep"
  | "inspect"
  | "interpreter"
  | "kill"
  | "kubernetes"
  | "link"
  | "lookup"
  | "move"
  | "package-runner"
  | "printenv"
  | "ps"
  | "redis"
  | "remote-copy"
  | "ripgrep"
  | "sed"
  | "shell"
  | "socket"
  | "sql-client"
  | "sqlite"
  | "ssh"
  | "sudo"
  | "tar"
  | "test"
  | "tmux"
  | "unzip"
  | "wget"
  | "workspace"
  | "xargs"
  | "yq"
  | "zip";

/** The part of a spec that options can change. */
export interface Behaviour {
  /** Inherited by subcommands that do not say. For a command with subcommands, it covers the unlisted ones. */
  readonly does?: Deed | readonly Deed[];
  /** A few words for the person who is asked, to follow the command's name: "publishes a package". */
  readonly why?: string;
  /**
   * Makes this form destructive: it cannot be taken back, or it hands out access. The words say what is lost, and
   * follow "This": "deletes the bucket and all that is in it". Subcommands inherit it, and no later `when` lifts it.
   * No wildcard in a rule covers the words that select the form. It counts only for a service change or a `run`.
   */
  readonly destroys?: string;
  /** A role alone stands for `{ each: role }`. */
  readonly operands?: Role | Operands;
  /** Options that rules should see as given: `git push origin +main` implies `-f --force`. */
  readonly implies?: Names;
  /** A directory that it fills though no word names it, as unpacking fills `.`. */
  readonly writes?: string;
  /** Which files a `search` operand reaches. */
  readonly filter?: TreeFilter;
  /** What it prints, so long as it has no options but those in `with`. See `Output`. */
  readonly prints?: { readonly kind: "subset" | "token" | "paths"; readonly with: Names };
}

export interface CommandSpec extends Behaviour {
  /** Harmless options without a value. `-NUM` stands for `-5` and the like, and `+WORD` for `+nightly`. */
  readonly flags?: Names;
  /** Options whose value is harmless text. */
  readonly values?: Names;
  readonly options?: Readonly<Record<Names, OptionRole>>;
  /** Vouches that every option that is not listed is harmless. Inherited by subcommands that do not say. */
  readonly open?: boolean;
  /**
   * Changes of behaviour, applied in order, the fields of `operands` and `filter` one by one. A key lists conditions
   * of which one must hold, and spaces join those that must hold together: `-r` (the option is given), `-X=GET` (its
   * value matches; `*` is a wildcard), `--dry-run=` (it has no value), `#0` or `#2+` (how many operands there
   * are), `secret*` (an operand matches), `!-r` (the opposite).
   */
  readonly when?: Readonly<Record<string, Behaviour>>;
  /** Subcommands. A name may hold `*`; exact names win, then the first pattern. */
  readonly commands?: Readonly<Record<Names, CommandSpec | Deed>>;
  /** Words that may come, in any number, before a subcommand: `compute instances` in `gcloud compute instances list`. */
  readonly groups?: Names;
  /** Its own options hold only before the subcommand, as git's do. Otherwise subcommands inherit them. */
  readonly globalsFirst?: boolean;
  /**
   * Options that only print help or a version when they are given alone. The default is `--help, --version` for a
   * command that runs no code, and none for one that does, since it may load the project's code first. Help that
   * is not vouched for here is `run`.
   */
  readonly about?: Names;
  /** The words that rules should see in its place: `rm` for `container rm`, `docker compose` for `docker-compose`. */
  readonly means?: string;
  /** Inherited by subcommands that do not say. */
  readonly reader?: ReaderName;
  /**
   * Files, in the directory or above it, that can point a service read at another host or at code. Each has a regular
   * expression for the content that could, or an empty one. Inherited by subcommands that do not say.
   */
  readonly obeys?: Readonly<Record<Names, string>>;
}

export interface Example {
  /** The arguments, without the program. */
  readonly argv: readonly string[];
  /** In any order: `read in.txt`, `service-change`. */
  readonly effects: readonly string[];
}

/**
 * Where secrets are typed, so that no record keeps them. A key lists words that the line must hold, in order and in
 * lower case, with `*` as a wildcard. Its value lists places: an option (`-p`, or `-p?` where the value can only be
 * attached), `#2` or `last` (an operand after those words), `pairs` (each VALUE of NAME=VALUE) and `stdin`.
 */
export type SecretWords = Readonly<Record<string, Names>>;

export interface ProgramSpec extends CommandSpec {
  /** Several entries are different programs that are read alike. */
  readonly program: Names;
  readonly summary?: string;
  readonly secrets?: SecretWords;
  /**
   * Words that only print help when they end a line of subcommands, such as `-h`. With it, the last of those need not
   * be listed, unless it is the first, which could be a plugin or an alias.
   */
  readonly helps?: Names;
  /** A long option may be cut to any unambiguous start, as with GNU getopt. */
  readonly abbreviates?: boolean;
  /** `-name` is one option, the same as `--name`, and letters are not bundled. */
  readonly singleDash?: boolean;
  /** A first word without a dash is a bundle whose values follow it, as in `tar czf out.tgz`. */
  readonly bareBundle?: boolean;
  /** A letter's value is always the next word, even from the middle of a bundle. */
  readonly detachedValues?: boolean;
  /** BSD's version ends options at the first operand, so a later option's value may be an operand too. */
  readonly bsdOrder?: boolean;
  readonly examples?: readonly Example[];
}

/**
 * Command lines, each with its effects parted by `; `. A built-in family exports these beside its specs, so that the
 * bundler leaves them out of the product. `$x` stands for a word that is known only at run time.
 */
export type Examples = Readonly<Record<string, string>>;
