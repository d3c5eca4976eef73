import { redact, redactData } from "../../model/redact.js";
import { visible } from "../../model/text.js";
import { isSigning } from "../../policy/decide.js";
import type { Request } from "../../store/requests.js";
import { DESTRUCTIVE } from "../messages.js";

const MAX_CALL_LINES = 40;
const MAX_CALL_LENGTH = 4000;
const MAX_REASONS = 12;

/** Whatever is left out is said to be, so that nobody approves a long call for its harmless start. */
function callLines({ call: { tool, input } }: Request): string[] {
  const { command } = input as { command?: unknown };
  const text =
    tool === "Bash" && typeof command === "string" ? redact(command) : JSON.stringify(redactData(input), null, 2);
  const lines = text.slice(0, MAX_CALL_LENGTH).split("\n").slice(0, MAX_CALL_LINES);
  const hidden = text.length - lines.join("\n").length;
  return hidden > 0 ? [...lines, `… and ${hidden} more characters, not shown`] : lines;
}

function savedRules({ rules, rulesSuffice, effects }: Request): string {
  if (rules.length === 0) return `nothing: ${effects.some(isSigning) ? "signing" : "this call"} asks each time`;
  return `${rules.join(", ")}${rulesSuffice ? "" : " (the rest of the call asks each time)"}`;
}

/**
 * A request as a person reads it: the call, what will happen and be lost, why it asks, and what "always" would save.
 * Safe to print. `alarm` styles the lines about a loss.
 */
export function questionLines(request: Request, alarm: (line: string) => string = String): string[] {
  const { agent, call, workspace, question, reasons, risk, required, granted } = request;
  const more = reasons.length - MAX_REASONS;
  const opening = [
    `${agent} wants to use ${call.tool} in ${call.cwd ?? workspace}`,
    ...callLines(request).map((line) => `  │ ${line}`),
    ...(question ? [question.says] : []),
  ];
  const detail = [
    "Why it asks:",
    ...reasons.slice(0, MAX_REASONS).map((reason) => `  - ${reason}`),
    ...(more > 0 ? [`  - and ${more} more`] : []),
    `Risk: ${risk} (required: ${required}; granted: ${granted})`,
    `"Session" and "always" would save ${savedRules(request)}`,
  ];
  const losses = (question?.loses ?? []).map((loss) => alarm(`${DESTRUCTIVE}: ${visible(loss)}`));
  return [...opening.map(visible), ...losses, ...detail.map(visible)];
}
