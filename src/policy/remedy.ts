import type { Analysis, Command, Effect } from "../model/effect.js";
import type { Policy, Rule, Scope } from "../model/policy.js";
import { redact } from "../model/redact.js";
import type { Site } from "../model/site.js";
import type { Verdict } from "../model/verdict.js";
import { decide, type Facts } from "./decide.js";
import { covers } from "./match.js";
import { isLoopback } from "./match-host.js";
import { escapeGlob } from "./match-path.js";
import { shortPath } from "./places.js";
import { parseScope } from "./scope.js";
import { escapeWord } from "./wildcard.js";

const MAX_EXACT_LENGTH = 200;

/** This subcommand; or this script; or, where an option comes first (`python -c ...`), exactly this line. */
function commandPattern({ words, stem, unknown }: Command): string | undefined {
  const length = stem > 1 || words.length === 1 ? stem : words[1]?.startsWith("-") ? words.length : 2;
  if (unknown?.some((index) => index < length)) return undefined;
  const exact = stem <= 1 && (words.length === 1 || words[1]?.startsWith("-"));
  const pattern = words.slice(0, length).map(escapeWord).join(" ");
  if (pattern.length > MAX_EXACT_LENGTH || pattern.includes("\n")) return undefined;
  return exact ? pattern : `${pattern} *`;
}

function candidate(site: Site, effect: Effect, requested: boolean): Scope | undefined {
  switch (effect.kind) {
    case "send-secret": {
      const address = candidate(site, { ...effect, kind: "send" }, requested);
      return address && { action: "send_secret", pattern: `${effect.name}@${address.pattern}` };
    }
    case "read":
    case "use":
    case "write": {
      const short = shortPath(site, effect.path);
      const path =
        short.startsWith("~/") && !effect.path.startsWith(`${site.root}/~/`)
          ? `~/${escapeGlob(short.slice(2))}`
          : short === "~"
            ? short
            : escapeGlob(short);
      return {
        action: `${effect.kind}_file`,
        pattern: effect.tree ? `${path}/**` : path,
      };
    }
    case "fetch":
    case "send": {
      if (effect.host === undefined || effect.host.includes("*")) return undefined;
      const usual =
        effect.port === undefined || (!isLoopback(effect.host) && (effect.port === 80 || effect.port === 443));
      return {
        action: effect.kind === "fetch" ? "read_url" : "write_url",
        pattern: usual ? effect.host : `${effect.host}:${effect.port}`,
      };
    }
    case "unconfined":
      return {
        action: "unconfined",
        pattern: effect.command.words.map((word) => (word === "*" ? word : escapeWord(word))).join(" "),
      };
    case "run":
    case "service-change": {
      const pattern = requested ? undefined : commandPattern(effect.command);
      return pattern === undefined ? undefined : { action: "command", pattern };
    }
    case "tool":
      return effect.server === undefined
        ? { action: "tool", pattern: escapeWord(effect.name) }
        : { action: "mcp", pattern: `${escapeWord(effect.server)}/${escapeWord(effect.name)}` };
    default:
      return undefined;
  }
}

/** The narrowest rule that covers the effect: this file, this host, this subcommand. It never holds a secret. */
export function scopeFor(site: Site, effect: Effect, requested = false): Scope | undefined {
  const scope = candidate(site, effect, requested);
  if (!scope) return undefined;
  const said = effect.command ? effect.command.words.join(" ") : "";
  const leaks =
    redact(scope.pattern) !== scope.pattern ||
    (!scope.pattern.endsWith(" *") && scope.action === "command" && redact(said) !== said);
  const valid = !("problem" in parseScope(`${scope.action}(${scope.pattern})`));
  return !leaks && valid && covers(site, { ...scope, source: "" }, effect) ? scope : undefined;
}

/** The rules that "always" would save. They are `complete` where the call would then no longer ask. */
export interface Remedy {
  readonly scopes: readonly Scope[];
  readonly complete: boolean;
}

/** Finds the rules that would answer a verdict's questions, and keeps those that are seen to do so. */
export function remedyFor(
  policy: Policy,
  analysis: Analysis,
  facts: Facts,
  verdict: Verdict,
  isTooBroad: (scope: Scope) => boolean = () => false,
): Remedy {
  const requested = analysis.effects.some(({ kind }) => kind === "unconfined");
  const asking = verdict.findings.filter(({ decision }) => decision === "ask");
  const rules = new Map<string, Rule>();
  for (const { effect } of asking) {
    const scope = scopeFor(facts.site, effect, requested);
    if (scope && !isTooBroad(scope)) rules.set(`${scope.action} ${scope.pattern}`, { ...scope, source: "" });
  }
  const tried = decide({ ...policy, allow: [...policy.allow, ...rules.values()] }, analysis, {
    ...facts,
    budgetSpent: false,
  });
  const used = new Set(tried.findings.map(({ rule }) => rule));
  const scopes = [...rules.values()]
    .filter((rule) => used.has(rule))
    .map(({ action, pattern }) => ({ action, pattern }));
  return { scopes, complete: tried.decision === "allow" };
}
