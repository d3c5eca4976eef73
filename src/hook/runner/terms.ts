// Which of a host's shell calls go through the runner.
import type { JudgedCall } from "../../gate/judged-call.js";
import type { Before, HostCall, RunnerTerms } from "../../hosts/adapter.js";
import { objectAt, textAt } from "../../model/data.js";
import { isCode } from "../../model/effect.js";
import type { Environment } from "../../model/site.js";
import { visible } from "../../model/text.js";
import { isLoopback } from "../../policy/match-host.js";
import { namesRunner, runnerCommand, scriptSentIn } from "./runner.js";

/** A call as it is judged, and how it gets to the runner, if it does. */
export interface Routed {
  readonly event: Before;
  /** The agent has `sent` the runner's line itself. Otherwise the host is given one, with the `command` or a `ticket`. */
  readonly runner?: "sent" | "command" | "ticket";
  /** What the agent must send instead. It is told where the call cannot run as it is, or `always`. */
  readonly advice?: { readonly text: string; readonly always: boolean };
}

export const commandOf = ({ call }: HostCall): string => textAt(call.input, "command") ?? "";

/** The call that the agent has put inside the runner's quotes, or else the call itself. */
export function unwrapped<Event extends HostCall>(event: Event, env: Environment): Event {
  const command = scriptSentIn(commandOf(event), env);
  if (command === undefined) return event;
  return { ...event, call: { ...event.call, input: { ...objectAt(event.call.input), command } } };
}

const adviceFor = (env: Environment, script: string, why: string): string =>
  `Sallyport has not run this. ${why} Send it again as below, as the whole command, with any \`cd\`, pipe or redirection inside the quotes:\n${runnerCommand(env, [script]).split("\n").map(visible).join("\n")}`;

/** For the start of a session. */
export const runnerText = (env: Environment): string =>
  `\nHere the sandbox is entered by a command. Send tests, builds and scripts as \`${runnerCommand(env, ["THE COMMAND"])}\`, with nothing outside the quotes.`;

interface Findings {
  readonly env: Environment;
  /** The call would leave the host's shell where later calls could not be judged. */
  readonly strays: boolean;
  judge(event: Before): Promise<JudgedCall>;
}

/**
 * Of a call that we would not contain: whether the host's sandbox is the wrong place for it. Code that asks must not
 * get by there, since it hides no secrets, and a server that the agent has started cannot be reached from there.
 */
async function mustLeave({ verdict, analysis: { effects }, facts, site }: JudgedCall): Promise<boolean> {
  if (verdict.decision !== "allow") return facts.sandbox === "own" && effects.some(isCode);
  const fetches = effects.flatMap((effect) => (effect.kind === "fetch" ? effect : []));
  if (fetches.length === 0 || effects.some((effect) => isCode(effect) || /^(?:send|service-)/.test(effect.kind)))
    return false;
  const { ports } = await (await import("../../sandbox/servers.js")).ownedIn(site);
  return fetches.every(({ host = "", port = 0 }) => isLoopback(host) && ports.includes(port));
}

export async function route(event: Before, terms: RunnerTerms, { env, strays, judge }: Findings): Promise<Routed> {
  const { rules, tierCap, reachedBy } = terms;
  const inner = reachedBy === "rewrite" ? event : unwrapped(event, env);
  const contained: Before = { ...inner, also: [], reviewed: false, shell: { sandbox: "own", rules, tierCap } };
  const command = commandOf(inner);
  if (namesRunner(command, env)) {
    const text =
      reachedBy === "rewrite"
        ? "Sallyport starts its runner by itself. Send the plain command."
        : adviceFor(env, "THE COMMAND", "Its runner takes one command in single quotes.");
    return { event, advice: { text, always: true } };
  }
  if (inner !== event) return { event: contained, runner: "sent" };

  const judged = await judge(contained);
  const { verdict, analysis, policy } = judged;
  const hasRequest = analysis.script !== undefined && analysis.script !== command;
  const { confinement } = verdict;
  const isContained = confinement.kind === "whole" || (confinement.kind === "split" && !confinement.isAllOutside);
  const isDue = isContained || hasRequest || strays || (event.shell?.sandbox === "host" && (await mustLeave(judged)));
  if (!isDue) return { event };
  if (reachedBy !== "agent") return { event: contained, runner: reachedBy === "rewrite" ? "ticket" : "command" };
  if (verdict.decision === "deny" && !hasRequest && !strays) return { event };
  const why =
    isContained || hasRequest
      ? "It belongs in the sandbox."
      : "It would leave the shell in a directory that is not open.";
  return {
    event,
    advice: { text: adviceFor(env, command, why), always: hasRequest || strays || policy.tier !== "full-access" },
  };
}
