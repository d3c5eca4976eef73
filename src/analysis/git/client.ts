import { isAbsolute } from "node:path";
import { isWithin } from "../../model/paths.js";
import type { AnalysisContext } from "../context.js";
import type { Checkout } from "../site.js";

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

/** Asks git about one repository, without running anything that the repository names and without writing to it. */
export class Git {
  private listed: readonly Setting[] | undefined;

  constructor(
    readonly checkout: Checkout,
    private readonly context: AnalysisContext,
    private readonly budget: Budget,
  ) {}

  /** All of git's configuration here, in rising precedence. */
  settings(): readonly Setting[] | undefined {
    if (this.listed) return this.listed;
    const fields = this.spawn(["config", "--list", "--show-scope", "-z"], this.checkout.root, {})?.split("\0");
    this.listed = fields?.flatMap((scope, index) => {
      const [, key, value = "true"] = /^([^\n]+)(?:\n(.*))?$/s.exec(fields[index + 1] ?? "") ?? [];
      return index % 2 === 0 && key ? [{ key, value, isForeign: scope === "local" || scope === "worktree" }] : [];
    });
    return this.listed;
  }

  /** For a question about commits, refs or the index. Undefined where git fails or time runs out. */
  ask(args: readonly string[], cwd = this.checkout.root): string | undefined {
    return this.spawn(args, cwd, INERT);
  }

  /** For a question that compares working files, which git would pass through their filters. */
  askOfFiles(args: readonly string[], cwd = this.checkout.root): string | undefined {
    const filters = this.settings()?.filter(({ key }) => /^filter\..*\.(?:clean|smudge|process|required)$/s.test(key));
    return filters && this.spawn(args, cwd, { ...INERT, ...Object.fromEntries(filters.map(({ key }) => [key, ""])) });
  }

  private spawn(args: readonly string[], cwd: string, settings: Readonly<Record<string, string>>): string | undefined {
    const timeout = Math.floor(BUDGET_MS - this.budget.spentMs);
    if (timeout <= 0 || args.some((arg) => arg.includes("\0"))) return undefined;
    const started = Date.now();
    const { status, stdout } = process.getBuiltinModule("node:child_process").spawnSync("git", args, {
      cwd,
      env: this.environment(settings),
      stdio: ["ignore", "pipe", "ignore"],
      encoding: "utf8",
      maxBuffer: MAX_ANSWER_BYTES,
      timeout,
      killSignal: "SIGKILL",
    });
    this.budget.spentMs += Date.now() - started;
    return status === 0 ? stdout : undefined;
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

/** The fields of an answer given with `-z`. */
export const fieldsOf = (answer: string | undefined): string[] | undefined => answer?.split("\0").filter(Boolean);

export const linesOf = (answer: string | undefined): string[] | undefined => answer?.split("\n").filter(Boolean);
