import { shellQuote, visible } from "../model/text.js";
import type { Verdict } from "../model/verdict.js";
import { type Request, requestName } from "../store/requests.js";
import { decidingReasons, type JudgedCall, summarise } from "./judged-call.js";

export const CANCELLED = "the call was cancelled";

export const DESTRUCTIVE = "⚠ DESTRUCTIVE";

const MAX_REASONS = 4;

/** The deciding reasons, as many as fit in one message. */
export function mainReasons(verdict: Verdict): string[] {
  const deciding = decidingReasons(verdict);
  const more = deciding.length - MAX_REASONS;
  return more > 1 ? [...deciding.slice(0, MAX_REASONS), `and ${more} more`] : [...deciding];
}

/** A refusal as an outcome that a model can act on: what was refused, why, and not to try again. */
export function refusalMessage({ call, verdict, feedback }: JudgedCall): string {
  const said = feedback ? ` They said: ${visible(feedback)}.` : "";
  return (
    `Sallyport refused \`${summarise(call, 120)}\`: ${mainReasons(verdict).join("; ")}.${said} ` +
    "Do not retry this call or reach the same effect another way. Go on without it, or tell the user what you need."
  );
}

/** How a person stops this call from asking again, or that nothing will. */
export function remedyMessage({ rules, rulesSuffice }: Request): string {
  if (!rulesSuffice || rules.length === 0) return "No rule covers this, so it asks each time.";
  return `To stop it asking: sallyport grant ${visible(rules.map(shellQuote).join(" "))}`;
}

/** For a host's own prompt, which shows the call itself and takes plain text. */
export function promptMessage({ verdict }: JudgedCall, request: Request): string {
  const { says = "", loses = [] } = request.question ?? {};
  const warning = loses.length > 0 ? `${DESTRUCTIVE}. ${loses.join(" ")} ` : "";
  return `Sallyport asks: ${warning}${says}\nWhy: ${mainReasons(verdict).join("; ")}. ${remedyMessage(request)}`;
}

/** For a call that waits on the queue: the tiers, and how a person approves it. */
export function pendingMessage({ verdict, facts }: JudgedCall, request: Request): string {
  const { summary, question, required, granted, fingerprint } = request;
  const how = facts.joined
    ? `have request ${fingerprint} approved in the team's inbox`
    : `run \`sallyport approve ${requestName(request)}\` in their own terminal`;
  const repeats =
    request.runs > 1 ? ` The proposal makes this call ${request.runs} times, and each takes an approval.` : "";
  return (
    `Sallyport is holding \`${summary}\` for a person (required: ${required}; granted: ${granted}): ` +
    `${mainReasons(verdict).join("; ")}.${repeats} ${[...(question?.loses ?? []), "Ask"].join(" ")} the user to ${how}, then make exactly the same call again. Do not work around it.`
  );
}
