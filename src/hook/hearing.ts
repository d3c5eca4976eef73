import type { Keeper } from "../gate/keeper.js";
import type { Environment } from "../model/site.js";
import type { Deadline } from "../platform/deadline.js";
import type { HookOptions } from "./options.js";

/** One run of the hook. */
export interface Hearing {
  readonly keeper: Keeper;
  readonly options: HookOptions;
  /** The program that sent the call, which is not the host in `options` where it only runs that host's hooks. */
  readonly agent: string;
  readonly env: Environment;
  readonly deadline: Deadline;
  /** Aborts once the host no longer waits for the answer. */
  readonly signal?: AbortSignal;
  /** The call is `doctor`'s: it is judged and answered, and nothing is recorded or spent. */
  readonly probe: boolean;
}
