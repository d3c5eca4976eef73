import type { Analysis, Command, Effect, ReadEffect, WriteEffect } from "../model/effect.js";
import { isDestructive } from "../model/effect.js";
import type { Policy, Rule, Scope } from "../model/policy.js";
import { redact } from "../model/redact.js";
import type { Site } from "../model/site.js";
import { typedIn, withoutTyped } from "../model/typed.js";
import type { Verdict } from "../model/verdict.js";
import { known } from "../model/word.js";
import { destructionsIn } from "../programs/destruction.js";
import { readCommand } from "../programs/read.js";
import { setsAnything } from "../programs/runs-anything.js";
import { decide, type Facts } from "./decide.js";
import { defaultOf } from "./defaults.js";
import { covers } from "./match.js";
import { wordsOfTarget } from "./match-command.js";
import { isLoopback } from "./match-host.js";
import { escapeGlob, namesGuardedFile } from "./match-path.js";
import { shortPath } from "./places.js";
import { parseScope } from "./scope.js";
import { escapeWord } from "./wildcard.js";

const MAX_EXACT_LENGTH = 200;

const wordsPattern = (words: readonly string[]): string | undefined => {
  // Unescaped, these would read as the shell's own syntax.
  const pattern = words.map((word) => escapeWord(word).replace(/[;|&<>$`]|^~/g, "\\$&")).join(" ");
  return pattern.length > MAX_EXACT_LENGTH || pattern.includes("\n") ? undefined : pattern;
};

/** The number of a process, a job, a pull request or a comment: the same line will not come again. */
const namesOneTime = (words: readonly string[]): boolean =>
  words.some((word, index) => /^%?\d+$|\/\d+$/.test(word) && !/^-[^\d]/.test(words[index - 1] ?? ""));

const exactly = ({ words, unknown }: Command): string | undefined =>
  unknown || namesOneTime(words) ? undefined : wordsPattern(words);

/** This subcommand; or this script; or, where an option comes first (`python -c ...`), exactly this line. */
function commandPattern(command: Command): string | undefined {
  const { words, stem, unknown } = command;
  if (stem <= 1 && (words.length === 1 || words[1]?.startsWith("-"))) return exactly(command);
  const start = words.slice(0, Math.max(stem, 2));
  if (unknown?.some((index) => index < start.length) || namesOneTime(start)) return undefined;
  // Where only a later word, such as `--draft`, keeps it from being destructive, the start alone would name that form.
  if (destructionsIn(readCommand(start.map(known), []).intents).length > 0) return exactly(command);
  if (setsAnything(start)) return exactly(command);
  const pattern = wordsPattern(start);
  return pattern && `${pattern} *`;
}

/** What a yes to a command stands for: its target, or else its subcommand. A destructive one stands for itself alone. */
function commandScope(command: Command, effects: readonly Effect[]): Scope | undefined {
  const { target, words, altered } = command;
  if (target) {
    const isOnce = target.form === "unresolved" || (target.form === "destructive" && namesOneTime(target.how ?? words));
    const pattern = isOnce ? undefined : wordsPattern(wordsOfTarget(command));
    return pattern === undefined ? undefined : { action: "change", pattern };
  }
  // A rule for sudo goes as far as the subcommand of what it runs.
  const isInner = (other: Command): boolean =>
    other.altered === "sudo" && other.words.every((word, index) => word === words.at(index - other.words.length));
  const inner =
    words[0] === "sudo" ? effects.find((each) => each.command && isInner(each.command))?.command : undefined;
  const own = inner ?? command;
  const destroys = effects.some((each) => isDestructive(each) && each.command?.words.join() === own.words.join());
  const pattern = destroys ? exactly(own) : own.target ? undefined : commandPattern(own);
  const before = inner ? words.slice(0, -inner.words.length) : altered === "sudo" ? ["sudo"] : [];
  return pattern === undefined
    ? undefined
    : { action: "command", pattern: [...before.map(escapeWord), pattern].join(" ") };
}

function candidate(site: Site, effect: Effect, effects: readonly Effect[]): Scope | undefined {
  switch (effect.kind) {
    case "send-secret": {
      const address = candidate(site, { ...effect, kind: "send" }, effects);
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
    case "discard":
      if (effect.unsaved === undefined) return undefined;
      return candidate(site, { kind: "write", how: "write", path: effect.unsaved, tree: effect.tree }, effects);
    case "fetch":
    case "send": {
      if (effect.command?.target) return commandScope(effect.command, effects);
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
    case "service-change":
      return effects.some(({ kind }) => kind === "unconfined") ? undefined : commandScope(effect.command, effects);
    case "tool":
      return effect.server === undefined
        ? { action: "tool", pattern: escapeWord(effect.name) }
        : { action: "mcp", pattern: `${escapeWord(effect.server)}/${escapeWord(effect.name)}` };
    case "invoke":
    case "service-read":
    case "list":
    case "secret":
    case "unknown":
    case "forbidden":
    case "none":
      return undefined;
    default:
      return effect satisfies never;
  }
}

/** The narrowest rule that covers the effect: this file, this host, this subcommand. It never holds a secret. */
export function scopeFor(site: Site, effect: Effect, effects: readonly Effect[] = [effect]): Scope | undefined {
  const scope = candidate(site, effect, effects);
  if (!scope) return undefined;
  const said = effect.command ? effect.command.words.join(" ") : "";
  const holdsLine =
    scope.action === "command" ? !scope.pattern.endsWith(" *") : effect.command?.target?.form === "destructive";
  const leaks =
    redact(withoutTyped(scope.pattern, typedIn(effects))) !== scope.pattern || (holdsLine && redact(said) !== said);
  const valid = !("problem" in parseScope(`${scope.action}(${scope.pattern})`));
  return !leaks && valid && covers(site, { ...scope, source: "" }, effect) ? scope : undefined;
}

/** The rules that "always" would save. They are `complete` where the call would then no longer ask. */
export interface Remedy {
  readonly scopes: readonly Scope[];
  readonly complete: boolean;
}

/** What a remedy needs to know of programs and of the disk. */
export interface Breadth {
  readonly isTooBroad: (scope: Scope) => boolean;
  /** The tree that a yes to one read or write stands for. */
  readonly treeAround: (site: Site, effect: ReadEffect | WriteEffect) => string | undefined;
}

/** A path outside the workspace is widened to its tree, where that leaves the secrets in it guarded. */
function widened(site: Site, effect: Effect, { treeAround }: Breadth): Scope | undefined {
  if ((effect.kind !== "read" && effect.kind !== "write") || defaultOf(site, effect).lifts) return undefined;
  const path = treeAround(site, effect);
  const scope = path === undefined ? undefined : scopeFor(site, { ...effect, path, via: undefined, tree: "surveyed" });
  return scope && !namesGuardedFile(site, scope) ? scope : undefined;
}

/** Finds the rules that would answer a verdict's questions, and keeps those that are seen to do so. */
export function remedyFor(
  policy: Policy,
  analysis: Analysis,
  facts: Facts,
  verdict: Verdict,
  breadth: Breadth,
): Remedy {
  const asking = verdict.findings.filter(({ decision }) => decision === "ask");
  const rules = new Map<string, Rule>();
  for (const { effect } of asking) {
    const scope = widened(facts.site, effect, breadth) ?? scopeFor(facts.site, effect, analysis.effects);
    if (scope && !breadth.isTooBroad(scope)) rules.set(`${scope.action} ${scope.pattern}`, { ...scope, source: "" });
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
