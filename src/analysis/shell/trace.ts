import type { Effect } from "../../model/effect.js";
import { SallyportError } from "../../model/errors.js";
import type { AnalysisContext } from "../context.js";
import { Disk } from "../files/disk.js";
import { bounded, type State } from "./state.js";
import type { FunctionNode } from "./syntax/syntax.js";

/** A step is about one simple command. Past the first bound precision is given up, and past the second the line. */
const PRECISE_STEPS = 3_000;
const MAX_STEPS = 50_000;
const MAX_STATES = 16;

/** A glob that matched all of a directory, and the matches that no recursive change has reached yet. */
interface Sweep {
  readonly directory: string;
  readonly left: Set<string>;
}

/** A `sallyport run` that stands for `script`. */
export interface Request {
  /** Where its words end in the line. */
  readonly end: number;
  readonly script: string;
  readonly rules: readonly string[];
}

/** All that is learnt while one line is followed. */
export class Trace {
  readonly effects: Effect[] = [];
  readonly disk: Disk;
  /** Every path that a glob has given. It is kept apart from the words, so that no variable or loop loses the fact. */
  readonly matched = new Set<string>();
  readonly sweeps: Sweep[] = [];
  /** The states from which the traps have been followed. */
  readonly trapped = new Set<State>();
  /** By where they start in the line. */
  readonly requests = new Map<number, Request>();
  /** Functions that have been defined and not yet called, each with a way to follow it all the same. */
  readonly uncalled = new Map<FunctionNode, (() => void) | undefined>();
  /** What the line has put in files, by real path. It serves only to find more effects, never to rule one out. */
  readonly written = new Map<string, string>();
  /** The part that new effects belong to. */
  part: number | undefined;
  /** The variables that earlier parts have set. Reading one ties the parts together. */
  earlierVariables: State["variables"] | undefined;
  /** Counts the links, copies and scripts that the line has made. */
  creations = 0;
  /** Counts the names that `mktemp` has given. */
  temporaries = 0;
  /** Something was done that only works within one shell, such as `wait` or reading `$?`. */
  needsOneShell = false;
  /** A descriptor other than 0 may be open on a file that was judged only as read. */
  hasOddDescriptors = false;
  /** The line may go back to its previous directory. */
  readonly turnsBack: boolean;
  /** Some state holds a trap. */
  hasTraps = false;
  /** The line has put a job in the background, which `$!` and `%1` may name. */
  hasJobs = false;
  /** The other `shell` would give other words. */
  dependsOnShell = false;
  private steps = 0;
  private readonly unfinished: { readonly follow: () => void; readonly creations: number; readonly part?: number }[] =
    [];

  constructor(
    readonly context: AnalysisContext,
    readonly source: string,
    /** Whose way is taken where the shell may be either, and they differ. */
    readonly shell: "bash" | "zsh",
  ) {
    this.disk = new Disk(context);
    this.turnsBack = /OLDPWD|~-|cd +-(?![\w-])/.test(source);
  }

  /** Takes an effect that nothing else holds, and marks it with its part. */
  add(effect: Effect): void {
    this.effects.push(this.part === undefined ? effect : Object.assign(effect, { part: this.part }));
  }

  spend(steps: number): void {
    this.steps += steps;
    if (this.steps > MAX_STEPS) {
      throw new SallyportError("limit-reached", `the command takes more than ${MAX_STEPS} steps to follow`);
    }
  }

  get isPrecise(): boolean {
    return this.steps < PRECISE_STEPS;
  }

  bound(states: readonly State[]): readonly State[] {
    return bounded(states, this.isPrecise ? MAX_STATES : 2);
  }

  /** Follows code that runs alongside what comes after it, and again at the end if that made something it could meet. */
  alongside<Result>(follow: () => Result): Result {
    const result = follow();
    this.unfinished.push({ follow, creations: this.creations, part: this.part });
    return result;
  }

  finish(): void {
    for (const follow of this.uncalled.values()) follow?.();
    const { creations } = this;
    for (const job of this.unfinished.filter((each) => each.creations < creations)) {
      this.part = job.part;
      job.follow();
    }
  }
}
