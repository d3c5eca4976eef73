import { readCall } from "../analysis/call.js";
import { analyseCall } from "../analysis/tools.js";
import type { Channel, Route } from "../gate/channels/channel.js";
import { clear } from "../gate/clear.js";
import type { Analyser } from "../gate/judge.js";
import type { JudgedCall } from "../gate/judged-call.js";
import type { ClearResult } from "../gate/keeper.js";
import { mainReasons, promptMessage, refusalMessage } from "../gate/messages.js";
import type { Adviser } from "../gate/opinions.js";
import type { Caller } from "../gate/situation.js";
import { type Subject, subjectOf } from "../gate/subject.js";
import type { Before, Refusal, Reply } from "../hosts/adapter.js";
import { byHostRules, byPagers } from "../hosts/host-rules.js";
import { rolesAtWork, startSubagent } from "../hosts/subagents.js";
import type { ToolCall } from "../model/call.js";
import type { Clearance } from "../model/clearance.js";
import { rolesOfSubagent } from "../model/policy.js";
import { sealedTicketFor, wrapForHost } from "../sandbox/ticket.js";
import { pointKeyOf, takePoint } from "../undo/around-tool.js";
import type { Hearing } from "./hearing.js";
import { forgetPrompt, noteAsk } from "./host-prompts.js";
import { byMasking, maskedCopy } from "./masked-read.js";
import { armRunner, runnerCommand, runnerLineFor } from "./runner/runner.js";
import { commandOf, type Routed, route } from "./runner/terms.js";
import { followShell } from "./shell-directories.js";
import { notePassed, wasPassed } from "./showings.js";

type Answer = Exclude<Reply, { kind: "context" }>;

const INBOX_MARGIN_MS = 10_000;

const analyserWith =
  (also: readonly ToolCall[]): Analyser =>
  (call, context) => {
    const all = [call, ...also.map((other) => readCall(other, call.cwd).call)];
    const analyses = all.map((each) => analyseCall(each, { ...context, cwd: each.cwd }));
    return { script: analyses[0]?.script, effects: analyses.flatMap(({ effects }) => effects) };
  };

/** Turns away a call that would be put to a person, or any call, where the agent only has to send it another way. */
const byAdvice =
  (advice: Routed["advice"]): Adviser =>
  ({ verdict }) =>
    advice && (advice.always || verdict.decision === "ask")
      ? { source: "host-rule", decision: "deny", reason: "on this host it has to be sent through the runner" }
      : undefined;

async function subjectIn({ event, advice }: Routed, given: Caller, { keeper }: Hearing): Promise<Subject> {
  const atWork = event.anonymous ? await rolesAtWork(keeper.database, given.session) : [];
  const caller: Caller = {
    ...given,
    ...(atWork.length > 0 && { roles: [...(given.roles ?? []), ...atWork] }),
    ...(event.shell?.sandbox === "own" && { tierCap: event.shell.tierCap }),
    hostReviews: event.reviewed,
    // Left out, the machine is probed for our own sandbox.
    sandbox: event.shell?.sandbox === "own" ? undefined : (event.shell?.sandbox ?? "none"),
  };
  const analyse = event.also?.length ? analyserWith(event.also) : undefined;
  const rules = event.shell?.sandbox === "own" ? event.shell.rules : [];
  const advisers = [byHostRules(rules, () => event.audience().ask === "prompted"), byAdvice(advice)];
  if (event.takesKeys) advisers.push(byPagers);
  if (event.redirectable) advisers.push(byMasking(keeper.database, event.redirectable));
  return subjectOf(keeper, () => caller, event.call, { analyse, advisers });
}

function hostRoute(event: Before): Route {
  const { ask, unattended: policyFirst } = event.audience();
  return ask === "unsupported" ? { to: "queue", policyFirst } : { to: "host", queued: ask === "refused", policyFirst };
}

function channelOf(event: Before, { options: { ask, deadlineMs }, signal }: Hearing): Channel {
  const { preview } = event;
  if (ask === "host") return { route: () => hostRoute(event), cannotWait: true, preview };
  // Some of the deadline is kept for recording the end and answering the host.
  const timeoutMs = Math.max(deadlineMs / 2, deadlineMs - INBOX_MARGIN_MS);
  return { route: () => ({ to: "inbox" }), timeoutMs, signal, preview };
}

/** Makes a call ready to run, and returns the command that must replace its own, if any. */
async function prepare(
  { event, runner }: Routed,
  clearance: Clearance,
  inboxCaller: object | undefined,
): Promise<string | undefined> {
  if (event.shell?.sandbox !== "own") {
    await takePoint(clearance, pointKeyOf(clearance.session, event));
    return undefined;
  }
  const command = commandOf(event);
  if (runner === "ticket") return runnerLineFor(clearance, command, sealedTicketFor(clearance, { inboxCaller }));
  const keepsDirectory = event.shell.keepsDirectory === true;
  const wrapped = wrapForHost(clearance, { keepsDirectory, hasEventAfter: runner === undefined, inboxCaller });
  if (!runner) return wrapped;
  armRunner(clearance, command, wrapped ?? command);
  return runner === "sent" ? undefined : runnerCommand(clearance.env, [command]);
}

const allowMessage = ({ verdict }: JudgedCall): string => `Sallyport: ${mainReasons(verdict).join("; ")}.`;

async function replyTo(routed: Routed, result: ClearResult, { keeper, options }: Hearing): Promise<Answer | Refusal> {
  const { event, advice } = routed;
  const { judged } = result;
  const { env: _env, deadline: _deadline, ...caller } = judged.caller;
  const inboxCaller = options.ask === "inbox" || judged.facts.joined ? caller : undefined;
  if (result.status === "pending" && result.provisional) {
    const command = await prepare(routed, result.provisional, inboxCaller);
    await noteAsk(keeper.database, result, event, command);
    const asks = promptMessage(judged, result.request);
    return { kind: "ask", reason: event.audience().ask === "refused" ? result.message : asks, command };
  }
  if (event.id === undefined) await forgetPrompt(keeper.database, judged.caller, event);
  if (result.status !== "cleared") return { kind: "deny", reason: advice?.text ?? result.message };
  return {
    kind: "allow",
    reason: allowMessage(judged),
    command: await prepare(routed, result.clearance, inboxCaller),
    file: event.redirectable && (await maskedCopy(keeper.database, judged)),
    defers: judged.verdict.override === "reviewer",
  };
}

async function answerProbe(judged: JudgedCall, { keeper }: Hearing): Promise<Reply | Refusal> {
  // A real call is stopped where the ledger cannot be written.
  await keeper.database.transaction((sql) => sql.run("DELETE FROM records WHERE key = ''"));
  if (judged.verdict.decision === "allow") return { kind: "allow", reason: allowMessage(judged) };
  return { kind: "deny", reason: refusalMessage(judged) };
}

/** Judges and records a call that a host is about to make. */
export async function judgeCall(given: Before, caller: Caller, hearing: Hearing): Promise<Reply | Refusal> {
  const { keeper, env } = hearing;
  const { database } = keeper;
  const judge = async (event: Before): Promise<JudgedCall> => (await subjectIn({ event }, caller, hearing)).judge();
  if (hearing.probe) return answerProbe(await judge(given), hearing);
  if (given.showing === "last" && (await wasPassed(database, caller, commandOf(given)))) {
    return { kind: "allow", reason: "Sallyport has judged this call." };
  }

  const followed = given.namesDirectory === undefined ? undefined : await followShell(given, caller, keeper);
  const event = followed?.event ?? given;
  const terms = event.shell?.sandbox === "own" ? undefined : event.shell?.runner;
  const routed: Routed = terms
    ? await route(event, terms, { env, judge, strays: followed?.strays === true })
    : { event };
  const result = await clear(await subjectIn(routed, caller, hearing), channelOf(event, hearing));
  const reply = await replyTo(routed, result, hearing);
  if (reply.kind === "deny") return reply;

  if (!routed.runner) await followed?.remember();
  if (event.showing === "first") await notePassed(database, caller, reply.command ?? commandOf(event));
  const type = event.anonymous?.spawns;
  const role = rolesOfSubagent(result.judged.policy, type);
  if (type && role.length > 0) await startSubagent(database, caller.session, { type, role });
  return reply;
}
