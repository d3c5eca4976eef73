import { effectsOfRequest } from "../analysis/requests.js";
import { ruleText, type Scope } from "../model/policy.js";
import { isLoopback, parseHostPattern } from "../policy/match-host.js";
import type { Route } from "./channels/channel.js";
import { clear } from "./clear.js";
import type { Analyser } from "./judge.js";
import type { Keeper } from "./keeper.js";
import type { Caller } from "./situation.js";
import { subjectOf } from "./subject.js";

/** A connection that a running command is waiting to make. */
export interface Connection {
  readonly needed: Scope;
  readonly script: string;
  readonly cwd: string;
}

/** Judges, asks about and records a connection as a call of its own. Resolves to whether it may go on. */
export async function clearConnection(
  keeper: Keeper,
  caller: Caller,
  { needed, script, cwd }: Connection,
  route: Route,
  signal: AbortSignal,
): Promise<boolean> {
  // Reading from loopback asks nobody, and contained code gets a local port only from a person.
  const isLocalRead = needed.action === "read_url" && isLoopback(parseHostPattern(needed.pattern)?.host ?? "");
  const rule = ruleText(isLocalRead ? { ...needed, action: "write_url" } : needed);
  const analyse: Analyser = (_call, context) => ({ effects: effectsOfRequest(rule, context) });
  const call = { tool: "Connect", input: { rule, during: script }, cwd };
  const subject = subjectOf(keeper, () => ({ ...caller, sandbox: "none" }), call, { analyse });
  return (await clear(subject, { route: () => route, signal })).status === "cleared";
}
