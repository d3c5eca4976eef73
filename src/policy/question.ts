// What a person is told first: what will happen, and what would be lost.
import { type Effect, isDestructive } from "../model/effect.js";
import type { Question } from "../model/question.js";
import { redact } from "../model/redact.js";
import type { Site } from "../model/site.js";
import { abridge, visible } from "../model/text.js";
import type { Verdict } from "../model/verdict.js";
import { telling } from "./decide.js";
import { describeEffect, quoted, withoutName } from "./describe.js";
import { isGitCommand } from "./git-directory.js";
import { shortPath } from "./places.js";

const MAX_SAID = 3;
const MAX_LOSSES = 8;
const MAX_FILES = 5;
/** The reasons that a spec gives when it knows no more. */
const VAGUE = /may change a service|cannot be seen into/;

const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
const safe = (text: string): string => visible(abridge(redact(text), 300));

function sentenceFor(site: Site, effect: Effect): string {
  switch (effect.kind) {
    case "service-change":
    case "run": {
      if (effect.says !== undefined) return safe(effect.says);
      const why = effect.why === undefined ? "" : withoutName(effect.why, effect).replace(/^it /, "");
      const which = /^[a-z]+s\b/.test(why) && !VAGUE.test(why) && !why.startsWith(`${effect.command.words[0]} `);
      return safe(`Run ${quoted(effect.command)}${which ? `, which ${why}` : ""}`);
    }
    case "discard":
    case "invoke":
      return effect.command ? safe(`Run ${quoted(effect.command)}`) : "Discard work";
    default:
      if (
        effect.kind === "write" &&
        effect.path.endsWith("/.git/HEAD") &&
        effect.how === "write" &&
        !isGitCommand(effect.command)
      )
        return `Let ${effect.command ? safe(quoted(effect.command)) : "contained code"} change git's history: commits, branches and tags`;
      return capitalised(describeEffect(site, effect));
  }
}

function lossesOf(site: Site, effect: Effect): string[] {
  if (isDestructive(effect)) {
    return effect.destroys.map(({ loses, unsure }) =>
      unsure ? `Part of it is known only at run time, so it may be that this ${loses}.` : `This ${loses}.`,
    );
  }
  if (effect.kind !== "discard") return [];
  const files = effect.files.slice(0, MAX_FILES).map((file) => shortPath(site, file));
  const named = files.length > 0 ? `: ${files.join(", ")}${effect.files.length > MAX_FILES ? ", …" : ""}` : "";
  return [`This loses work (${effect.why})${named}.`];
}

/** Redacted, and safe to show. */
export function questionOf(site: Site, { findings }: Pick<Verdict, "findings">): Question {
  const asking = findings.filter(({ decision }) => decision === "ask");
  // In prompt mode, or past the budget, the call asks though none of its effects does.
  const effects = (asking.length > 0 ? asking : telling(findings)).map(({ effect }) => effect);
  const acted = new Set(
    effects.flatMap(({ kind, command }) => (kind === "service-change" ? [command.words.join()] : [])),
  );
  // The host that a change reaches, and the bare fact that it is called, are part of that change.
  const main = effects.filter(
    ({ kind, command }) => !["invoke", "send", "run"].includes(kind) || !acted.has(command?.words.join() ?? ""),
  );
  const sentences = [...new Set(main.map((effect) => `${sentenceFor(site, effect)}.`))];
  const more = sentences.length - MAX_SAID;
  const losses = [...new Set(effects.flatMap((effect) => lossesOf(site, effect)))];
  const left = losses.length - MAX_LOSSES;
  return {
    says: [...sentences.slice(0, MAX_SAID), ...(more > 0 ? [`And ${more} more.`] : [])].join(" "),
    loses: [...losses.slice(0, MAX_LOSSES).map(safe), ...(left > 0 ? [`And ${left} more.`] : [])],
  };
}
