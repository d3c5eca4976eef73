import type { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import type { Site } from "../model/site.js";
import type { TokenInfo } from "./protocol.js";

/** What a running daemon was started with. */
export interface Daemon {
  readonly keeper: Keeper;
  /** The directory, policy, role and environment of every session. */
  readonly caller: Caller;
  readonly site: Site;
  /** It runs on PostgreSQL, which the hooks and commands of its own machine do not use. */
  readonly hasOwnStore: boolean;
  /** Where a person reaches the inbox. */
  readonly url: string;
}

/** One authenticated message. */
export interface Visit {
  readonly token: TokenInfo;
  /** Aborts when the client has gone, or the daemon stops. */
  readonly signal: AbortSignal;
}
