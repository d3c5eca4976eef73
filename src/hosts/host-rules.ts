import type { JudgedCall } from "../gate/judged-call.js";
import type { Adviser } from "../gate/opinions.js";
import type { Decision } from "../model/policy.js";
import { redact } from "../model/redact.js";
import { visible } from "../model/text.js";
import { matchesWildcard } from "../model/wildcard.js";
import { within } from "../platform/deadline.js";
import { overlaps } from "../policy/match.js";
import { needsWrapper } from "../sandbox/ticket.js";
import type { ForeignRule } from "./rules/translation.js";

/** One of a host's own deny or ask rules. The host applies them to the command that it runs, not the one we wrapped. */
export interface HostRule {
  readonly decision: Exclude<Decision, "allow">;
  /** The rule as it is written, and its file. */
  readonly citation: string;
  meets(judged: JudgedCall): boolean;
}

/** Whether any effect meets another agent's rule, as it is translated. What a search only passes over is left out. */
export function meetsTranslated(
  { site, analysis }: JudgedCall,
  { translation, except }: Pick<ForeignRule, "translation" | "except">,
): boolean {
  const effects = analysis.effects.filter((effect) => !("passing" in effect));
  const scopes = translation.kind === "scopes" ? translation.scopes : [];
  return scopes.some((scope) =>
    effects.some((effect) => overlaps(site, { ...scope, except, source: "" }, effect) === "yes"),
  );
}

/** The restrictions on commands among the rules of one file. */
export function commandRules(rules: readonly ForeignRule[], file: string): HostRule[] {
  return rules.flatMap((rule): HostRule[] => {
    const { decision, text, translation } = rule;
    if (decision === "allow" || translation.kind !== "scopes") return [];
    const onCommands = {
      ...rule,
      translation: { ...translation, scopes: translation.scopes.filter(({ action }) => action === "command") },
    };
    return [{ decision, citation: `${text} (${file})`, meets: (judged) => meetsTranslated(judged, onCommands) }];
  });
}

/** The words of each simple command in a call, wrappers and nested shells resolved. */
export const commandsOf = ({ analysis }: JudgedCall): (readonly string[])[] =>
  [...new Set(analysis.effects.flatMap(({ command }) => command ?? []))].map(({ words }) => words);

/** What a rule that matches text may be held against: the line as it was written, and each command in it. */
export const textsOf = (judged: JudgedCall): string[] => [
  String(judged.call.input.command).trim(),
  ...commandsOf(judged).map((words) => words.join(" ")),
];

/** A star stands for any text, and a final ` *` also for none. */
export const matchesText = (pattern: string, text: string): boolean =>
  matchesWildcard(pattern.split("*"), text) ||
  (pattern.endsWith(" *") && matchesWildcard(pattern.slice(0, -2).split("*"), text));

/**
 * The strictest of the host's rules that a call meets. An ask is left to the host where it will still see the command,
 * unless the question would reach a person through the host's own prompt anyway.
 */
export const byHostRules =
  (rules: readonly HostRule[], isPrompted?: () => boolean): Adviser =>
  (judged) => {
    if (rules.length === 0) return undefined;
    const met = within(judged.caller.deadline, () => rules.filter((rule) => rule.meets(judged)));
    const rule = met.find(({ decision }) => decision === "deny") ?? met[0];
    if (!rule || !(rule.decision === "deny" || needsWrapper(judged) || isPrompted?.())) return undefined;
    const { decision, citation } = rule;
    const reason = `${decision === "deny" ? "denied" : "asks"} by the host's own rule ${visible(redact(citation))}`;
    return { source: "host-rule", decision, reason };
  };

/** A pager counts as a plain read, but keys typed into it open any file and start a shell. */
export const byPagers: Adviser = (judged) => {
  const isPager = ([program = ""]: readonly string[]): boolean => /(?:^|\/)(?:z?less|z?more|most)$/.test(program);
  if (judged.verdict.confinement.kind === "whole" || !commandsOf(judged).some(isPager)) return undefined;
  return {
    source: "host-rule",
    decision: "ask",
    reason: "what is typed into a pager is not judged; `cat` needs no approval",
  };
};
