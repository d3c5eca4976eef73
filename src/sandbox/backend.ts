import type { Environment } from "../model/site.js";
import type { Withheld } from "../model/withheld.js";
import type { Streams } from "./child.js";
import type { Order } from "./order.js";

/** How one script meets the world, whichever back end runs it. */
export interface Launch {
  /** The environment that the script would have with no sandbox. */
  readonly env: Environment;
  /** Without it the script has this process's own three streams. */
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
