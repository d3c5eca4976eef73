import type { Environment } from "../model/site.js";
import type { Withheld } from "../model/withheld.js";
import type { Order } from "./order.js";
import type { Parent, Shell } from "./parent.js";

/** Takes a script's output through pipes. */
export interface Streams {
  /** The script has its parent's input. */
  readonly hasInput: boolean;
  /** Both outputs go to one place, so one pipe keeps their order. */
  readonly isMerged: boolean;
  /** The end of the error output so far. */
  readonly lastErrors: string;
  /** Does now, while a sandbox starts, what the first output would otherwise wait for. */
  getReady(): void;
  /** The returned function waits for the last of an ended script's output. */
  follow(shell: Shell): () => Promise<unknown>;
}

/** How one script meets the world, whichever back end runs it. */
export interface Launch {
  /** The environment that the script would have with no sandbox. */
  readonly env: Environment;
  readonly parent: Parent;
  /** Without it the script has its parent's three streams. */
  readonly streams?: Streams;
  readonly followsDirectory?: boolean;
}

export interface Ending {
  /** As a shell gives it: 128 plus the number, for a signal. */
  readonly exitCode: number;
  /** Where the script's shell ended, if that was asked for. */
  readonly directory?: string;
  /** For the agent: what was undone, or went wrong. */
  readonly notes: readonly string[];
  readonly withheld?: readonly Withheld[];
}

export interface Running {
  /** Signals the script and what it started. */
  signal(name: NodeJS.Signals): void;
  readonly ending: Promise<Ending>;
}

export type Backend = (order: Order, launch: Launch) => Promise<Running>;
