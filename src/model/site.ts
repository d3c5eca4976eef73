export type Environment = Readonly<Record<string, string | undefined>>;

/** Where an agent works. Every path is absolute, with symlinks resolved. */
export interface Site {
  readonly home: string;
  /** `SALLYPORT_HOME`. */
  readonly stateDir: string;
  /** The repository root around the directory where the agent started, or that directory. Rules are relative to it. */
  readonly root: string;
  /** The root, its linked worktrees and added directories. Never the home directory or `/`, so it may be empty. */
  readonly workspaces: readonly string[];
  /** The root and its linked worktrees: a relative rule holds in each. */
  readonly checkouts: readonly string[];
  /** What grants are keyed by: the main checkout of the repository, or the root. */
  readonly repository: string;
  readonly tempDirs: readonly string[];
  /** Policy files in use, which are protected whatever their names. */
  readonly policyFiles: readonly string[];
  /** The protected files of hosts whose settings a variable has moved from their usual place. */
  readonly hostFiles?: readonly string[];
  /** The directories that `core.hooksPath` names, which are protected as `.git/hooks` is. */
  readonly hookDirs?: readonly string[];
  /** The directories on `PATH` that are neither the system's nor a toolchain's, such as an active `.venv/bin`. */
  readonly programDirs?: readonly string[];
  /** The gate's own built files, which a project may hold in its `node_modules`. */
  readonly installDir?: string;
  /** On `darwin` the disk is taken to ignore case, and the shell may be zsh. */
  readonly platform: NodeJS.Platform;
}

export type Zone = "workspace" | "agent" | "agent-scratch" | "home" | "temp" | "system" | "elsewhere";
