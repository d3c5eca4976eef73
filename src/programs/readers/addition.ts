import type { Destruction } from "../../model/effect.js";
import type { Settled } from "../behaviour.js";
import type { Intent, Output } from "../intent.js";
import type { Invocation } from "../invocation.js";

/** What a reader adds to the plain reading of a spec. */
export interface Addition {
  readonly intents?: readonly Intent[];
  /** What it could not understand, in words that follow the command's name. */
  readonly doubt?: string;
  /** Destructive forms that the spec cannot state. */
  readonly destroys?: readonly Destruction[];
  readonly output?: Output;
  /** Replaces these parts of the spec's behaviour. */
  readonly behaviour?: Partial<Settled>;
}

export type Reader = (call: Invocation, behaviour: Settled) => Addition;
