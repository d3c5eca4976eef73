import type { Command, CommandEffect, Effect, Mark, ReadEffect, ToolEffect, WriteEffect } from "../model/effect.js";
import { isDestructive } from "../model/effect.js";
import type { Rule, Scope } from "../model/policy.js";
import type { Site } from "../model/site.js";
import { isWithin } from "../platform/paths.js";
import { matchesBinding } from "./binding.js";
import { coversCommand, coversTarget, meetsCommand, meetsTarget, type Overlap } from "./match-command.js";
import { matchesHost } from "./match-host.js";
import { coversPath, mayMatchInTree, meetsPath } from "./match-path.js";
import { namedBy } from "./unsaved.js";
import { matchesName } from "./wildcard.js";

const FILE_ACTION = { read: "read_file", write: "write_file" } as const;

const isCommandScope = ({ action }: Scope): boolean => action === "command" || action === "unconfined";

function namesTool(scope: Scope, { server, name }: ToolEffect): boolean {
  if (server === undefined) return scope.action === "tool" && matchesName(scope.pattern, name);
  if (scope.action !== "mcp") return false;
  const cut = scope.pattern.indexOf("/");
  if (cut === -1) return matchesName(scope.pattern, server);
  return matchesName(scope.pattern.slice(0, cut), server) && matchesName(scope.pattern.slice(cut + 1), name);
}

/** A rule for a runner, as in `uv run pytest *`, also covers the code that the runner starts. */
function coversCode(scope: Scope, command: Command, marks: readonly Mark[]): boolean {
  if (coversCommand(scope, command, marks)) return true;
  const { runner, altered, words } = command;
  if (altered !== undefined || runner === undefined) return false;
  const shifted = marks.map(({ word, text }) => ({ word: word + runner.words.length - words.length, text }));
  return shifted.every(({ word, text }) => runner.words[word]?.includes(text)) && coversCode(scope, runner, shifted);
}

/** A destructive form is covered only by a rule that spells out what makes it so. */
function coversForm(scope: Scope, { kind, command, destroys = [] }: CommandEffect): boolean {
  if (destroys.some(({ marks }) => marks.length === 0 || marks.some(({ word }) => !(word in command.words))))
    return false;
  const marks = destroys.flatMap((each) => each.marks);
  return kind === "run" ? coversCode(scope, command, marks) : coversCommand(scope, command, marks);
}

/** A `change` rule covers the effects that a `command` rule for the same command would. */
function coversChange(scope: Scope, effect: Effect): boolean {
  if (!effect.command || !["fetch", "send", "run", "service-change"].includes(effect.kind)) return false;
  const isUnnamed = isDestructive(effect) && effect.command.target?.form !== "destructive";
  return !isUnnamed && coversTarget(scope, effect.command);
}

function scopeCovers(site: Site, scope: Scope, effect: Effect): boolean {
  if (scope.action === "change") return coversChange(scope, effect);
  const namesCommand = isCommandScope(scope);
  switch (effect.kind) {
    case "read":
    case "write":
      return (
        scope.action === FILE_ACTION[effect.kind] && coversPath(site, scope, effect.path, effect.tree !== undefined)
      );
    case "use":
      return (
        (scope.action === "use_file" || scope.action === "read_file") &&
        coversPath(site, scope, effect.path, effect.tree !== undefined)
      );
    case "send-secret":
      return matchesBinding(scope, effect);
    case "fetch":
    case "send":
      if (namesCommand) return effect.command !== undefined && coversCommand(scope, effect.command);
      if (scope.action !== "write_url" && (scope.action !== "read_url" || effect.kind === "send")) return false;
      return effect.host === undefined ? scope.pattern === "*" : matchesHost(scope, effect.host, effect.port);
    case "run":
    case "service-read":
    case "service-change":
      return namesCommand && coversForm(scope, effect);
    case "unconfined":
      return scope.action === "unconfined" && coversCommand(scope, effect.command);
    case "tool":
      return namesTool(scope, effect);
    case "discard":
      return namedBy(site, scope).some((path) => effect.unsaved !== undefined && isWithin(effect.unsaved, path));
    case "invoke":
    case "list":
    case "secret":
    case "unknown":
    case "forbidden":
    case "none":
      return false;
  }
}

function meetsFile(site: Site, scope: Scope, effect: ReadEffect | WriteEffect): boolean {
  if (scope.action !== FILE_ACTION[effect.kind]) return false;
  const { path, via, tree } = effect;
  if (meetsPath(site, scope, path) || (via !== undefined && meetsPath(site, scope, via))) return true;
  return tree === "unsurveyed" && mayMatchInTree(site, scope, path);
}

function scopeMeets(site: Site, scope: Scope, effect: Effect): Overlap {
  if (scope.action === "change") return effect.kind === "service-change" ? meetsTarget(scope, effect.command) : "no";
  switch (effect.kind) {
    case "read":
    case "write":
      return meetsFile(site, scope, effect) ? "yes" : "no";
    case "use":
      // What may not be read may not be used either.
      return scopeMeets(site, scope.action === "use_file" ? { ...scope, action: "read_file" } : scope, {
        ...effect,
        kind: "read",
      });
    case "send-secret":
      return matchesBinding(scope, effect) ? "yes" : scopeMeets(site, scope, { ...effect, kind: "send" });
    case "fetch":
    case "send":
      // Sending also reads the reply.
      if (scope.action !== "read_url" && (scope.action !== "write_url" || effect.kind === "fetch")) return "no";
      if (effect.host === undefined) return scope.pattern === "*" ? "yes" : "maybe";
      return matchesHost(scope, effect.host, effect.port) ? "yes" : "no";
    case "unconfined":
      return scope.action === "unconfined" ? meetsCommand(scope, effect.command) : "no";
    case "invoke":
    case "run":
    case "service-read":
    case "service-change":
      return scope.action === "command" ? meetsCommand(scope, effect.command) : "no";
    case "tool":
      return namesTool(scope, effect) ? "yes" : "no";
    case "list":
    case "discard":
    case "secret":
    case "unknown":
    case "forbidden":
    case "none":
      return "no";
  }
}

/** Whether an allow rule holds for all that the effect does. */
export function covers(site: Site, rule: Rule, effect: Effect): boolean {
  if (!scopeCovers(site, rule, effect)) return false;
  if (effect.kind === "tool" && rule.grant?.digest && effect.digest && rule.grant.digest !== effect.digest)
    return false;
  const inHole = (hole: Scope): boolean =>
    (isCommandScope(hole) && effect.command ? meetsCommand(hole, effect.command) : scopeMeets(site, hole, effect)) !==
    "no";
  return !rule.except?.some(inHole);
}

/** Whether a deny or ask rule holds for any of what the effect does. An exception must cover the effect whole. */
export function overlaps(site: Site, rule: Rule, effect: Effect): Overlap {
  const direct = scopeMeets(site, rule, effect);
  const overlap =
    direct === "no" && rule.synonym ? scopeMeets(site, { ...rule, pattern: rule.synonym }, effect) : direct;
  if (overlap === "no") return overlap;
  const excepted = (hole: Scope): boolean =>
    isCommandScope(hole)
      ? effect.command !== undefined && coversCommand(hole, effect.command)
      : scopeCovers(site, hole, effect);
  return rule.except?.some(excepted) ? "no" : overlap;
}
