import { readCall } from "../analysis/call.js";
import { analyseCall, isBookkeeping } from "../analysis/tools.js";
import { unattendedSettlement } from "../gate/channels/unattended.js";
import type { Analyser } from "../gate/judge.js";
import { draftOf, type JudgedCall, overridden } from "../gate/judged-call.js";
import type { Admission, Asked } from "../gate/keeper.js";
import { decidingReasons, pendingMessage, refusalMessage, remedyMessage } from "../gate/messages.js";
import type { Caller } from "../gate/situation.js";
import type { Audience, Before, Refusal, Reply } from "../hosts/adapter.js";
import { textAt } from "../hosts/data.js";
import { underHostRules } from "../hosts/host-rules.js";
import { rolesAtWork, startSubagent, withinParentRole } from "../hosts/subagents.js";
import { cannotPrompt } from "../hosts/translate.js";
import { appendEntry } from "../ledger/ledger.js";
import type { ToolCall } from "../model/call.js";
import type { Clearance } from "../model/clearance.js";
import { takeUndoPoint, wrapForHost } from "../sandbox/ticket.js";
import type { Hearing } from "./events.js";
import { forgetPrompt, noteAsk } from "./host-prompts.js";

const INBOX_MARGIN_MS = 10_000;

const analyserWith =
  (also: readonly ToolCall[]): Analyser =>
  (call, context) => ({
    effects: [call, ...also.map((other) => readCall(other, call.cwd).call)].flatMap(
      (each) => analyseCall(each, context).effects,
    ),
  });

async function assessEvent(event: Before, given: Caller, { keeper }: Hearing): Promise<JudgedCall> {
  const atWork = event.anonymous ? await rolesAtWork(keeper.database, given.session) : [];
  const caller: Caller = {
    ...given,
    ...(atWork.length > 0 && { roles: [...(given.roles ?? []), ...atWork] }),
    // Left out, the machine is probed for our own sandbox.
    sandbox: event.shell?.sandbox === "own" ? undefined : (event.shell?.sandbox ?? "none"),
  };
  const analyser = event.also?.length ? analyserWith(event.also) : undefined;
  const rules = event.shell?.sandbox === "own" ? event.shell.rules : [];
  const plain = await keeper.evaluate(caller, event.call, analyser);
  const judged = withinParentRole(underHostRules(rules, plain, () => event.audience().ask === "prompted"));
  return event.preview ? { ...judged, once: undefined } : judged;
}

/** A bookkeeping tool is stopped only by a rule, a role or a person. Neither prompt mode nor the budget counts it. */
const isRoutine = ({ call, verdict }: JudgedCall): boolean =>
  isBookkeeping(call.tool) &&
  verdict.decision !== "deny" &&
  verdict.findings.every(({ decision }) => decision === "allow");

/** Makes a call ready to run, and returns the command that must replace its own, if any. */
async function prepare(event: Before, clearance: Clearance): Promise<string | undefined> {
  if (event.shell?.sandbox === "own") {
    return wrapForHost(clearance, { keepsDirectory: event.shell.keepsDirectory === true, hasEventAfter: true });
  }
  // A patch is how some hosts delete and move files.
  if (event.shell || event.call.tool === "apply_patch") await takeUndoPoint(clearance);
  return undefined;
}

const allowMessage = ({ verdict }: JudgedCall): string => `Sallyport: ${decidingReasons(verdict).join("; ")}.`;

const askMessage = ({ judged, request }: Asked): string =>
  `Sallyport asks: ${decidingReasons(judged.verdict).join("; ")}. ${remedyMessage(request)}`;

async function conclude(event: Before, admission: Exclude<Admission, Asked>): Promise<Reply | Refusal> {
  if (admission.status === "denied") return { kind: "deny", reason: refusalMessage(admission.judged) };
  const command = await prepare(event, admission.clearance);
  return { kind: "allow", reason: allowMessage(admission.judged), command };
}

async function putQuestion(
  event: Before,
  asked: Asked,
  audience: Audience,
  hearing: Hearing,
): Promise<Reply | Refusal> {
  const { keeper } = hearing;
  const { judged, request } = asked;
  // A question that the host's own rule raised is not ours to wave through.
  const settlement = audience.unattended && judged.verdict.override !== "hook" && unattendedSettlement(judged);
  if (settlement && settlement.answer !== "reject") return conclude(event, await keeper.settle(asked, settlement));
  if (audience.ask === "unsupported") return { kind: "deny", reason: pendingMessage(judged, request) };

  const command = await prepare(event, keeper.deferToHost(asked));
  await noteAsk(keeper.database, asked, event, command);
  const reason = audience.ask === "refused" ? pendingMessage(judged, request) : askMessage(asked);
  return { kind: "ask", reason, command };
}

async function waitOnInbox(event: Before, asked: Asked, hearing: Hearing): Promise<Reply | Refusal> {
  const { askInbox } = await import("../gate/channels/inbox.js");
  const { deadlineMs } = hearing.options;
  // Some of the deadline is kept for recording the end and answering the host.
  const timeoutMs = Math.max(deadlineMs / 2, deadlineMs - INBOX_MARGIN_MS);
  const reassess = (): Promise<JudgedCall> => assessEvent(event, asked.judged.caller, hearing);
  return conclude(event, await askInbox(hearing.keeper, asked, { timeoutMs, reassess }));
}

async function admitCall(event: Before, judged: JudgedCall, hearing: Hearing): Promise<Reply | Refusal> {
  const { keeper, options } = hearing;
  // An allow that rests on a "once" or on the budget can still lose a race, and then it asks.
  const mayAsk = judged.verdict.decision === "ask" || judged.once || judged.policy.maxConsecutiveAuto !== undefined;
  // On a machine that has joined a team, only the team answers.
  const isLocal = options.ask === "host" && !judged.joined;
  const audience = mayAsk && isLocal ? event.audience() : cannotPrompt();
  const admission = await keeper.admit(judged, { queue: audience.ask !== "prompted" });
  if (admission.status === "ask" && options.ask === "inbox") return waitOnInbox(event, admission, hearing);
  if (admission.status === "ask") return putQuestion(event, admission, audience, hearing);
  if (event.id === undefined) await forgetPrompt(keeper.database, judged.caller, event);
  return conclude(event, admission);
}

async function waveThrough(judged: JudgedCall, { keeper }: Hearing): Promise<Reply> {
  const verdict = overridden(judged.verdict, "allow", undefined, "the host's own bookkeeping");
  await appendEntry(keeper.database, draftOf({ ...judged, verdict, once: undefined }));
  return { kind: "allow", reason: allowMessage({ ...judged, verdict }) };
}

async function answerProbe(judged: JudgedCall, { keeper }: Hearing): Promise<Reply | Refusal> {
  // A real call is stopped where the ledger cannot be written.
  await keeper.database.transaction((sql) => sql.run("DELETE FROM records WHERE key = ''"));
  if (judged.verdict.decision === "allow") return { kind: "allow", reason: allowMessage(judged) };
  return { kind: "deny", reason: refusalMessage(judged) };
}

/** Judges and records a call that a host is about to make. */
export async function judgeCall(event: Before, caller: Caller, hearing: Hearing): Promise<Reply | Refusal> {
  const { database } = hearing.keeper;
  const judged = await assessEvent(event, caller, hearing);
  if (hearing.probe) return answerProbe(judged, hearing);

  const reply = isRoutine(judged) ? await waveThrough(judged, hearing) : await admitCall(event, judged, hearing);
  const type = event.anonymous?.spawns;
  const role = type === undefined ? undefined : textAt(judged.policy.subagents, type);
  if (type && role && reply.kind !== "deny") await startSubagent(database, caller.session, { type, role });
  return reply;
}
