import { dirname } from "node:path";
import { type Analysis, type Effect, isCode } from "../model/effect.js";
import { perObject } from "../model/memory.js";
import type { Policy } from "../model/policy.js";
import type { Site } from "../model/site.js";
import type { Confinement, Finding, SandboxKind } from "../model/verdict.js";
import { gitDirAround, isGitCommand, writesGitDirectory } from "./git-directory.js";
import { judge, withhold } from "./judge.js";
import { covers, overlaps } from "./match.js";

export interface Plan {
  readonly findings: readonly Finding[];
  readonly confinement: Confinement;
}

export const isStartedByGit = (effect: Effect): boolean => effect.kind === "run" && effect.startedByGit === true;

/** Code that cannot be seen into, and that cannot be parted from the command that runs it. */
export const isUnreadCode = (effect: Effect): boolean => isCode(effect) && !isStartedByGit(effect);

export const awaitsFetch = (effect: Effect): boolean => effect.kind === "write" && effect.awaitsFetch !== undefined;

/** Where nothing will judge it again, taking in what a directory holds could change any file of the checkout. */
const unwatched = (effect: Effect): Effect =>
  effect.kind === "write" && effect.awaitsFetch === "directory"
    ? { ...effect, how: "write", path: dirname(effect.path), tree: "unsurveyed" }
    : effect;

export const usesCredentials = (effect: Effect): boolean =>
  effect.kind === "service-read" ||
  effect.kind === "service-change" ||
  (effect.kind === "secret" && effect.source === "service");

/** Whether the policy lets this code out of the sandbox. */
function isReleased(policy: Policy, site: Site, effect: Effect): boolean {
  if (effect.kind !== "run" || (policy.ceiling && policy.ceiling.tier !== "full-access")) return false;
  if (!policy.allow.some((rule) => rule.action === "unconfined" && covers(site, rule, effect))) return false;
  const request: Effect = { kind: "unconfined", command: effect.command };
  return ![...policy.deny, ...policy.ask].some((rule) => overlaps(site, rule, request) !== "no");
}

/** An SSH command or a credential helper is a part of the very push that needs credentials, so a rule for the push speaks for it. */
function isInseparable({ command }: Effect, effects: readonly Effect[]): boolean {
  const text = command?.words.join("\0");
  return effects.some((other) => usesCredentials(other) && other.command?.words.join("\0") === text);
}

const networkedParts = perObject(
  (effects: readonly Effect[]) =>
    new Set(effects.filter(({ kind }) => kind === "fetch" || kind === "send").map(({ part }) => part)),
);

/** A variable or token that is about to be sent somewhere is wanted, so withholding it would only break the call. */
const isAboutToBeSent = (effect: Effect, effects: readonly Effect[]): boolean =>
  (effect.kind === "secret" || (effect.kind === "read" && effect.holds === "token" && !effect.passing)) &&
  networkedParts(effects).has(effect.part);

/** Whether the command could start a git other than the first on `PATH`, which is where hooks are caught. */
function goesPastPath({ command }: Effect): boolean {
  const [program = "", option = ""] = command?.words ?? [];
  if (program.endsWith("/git") || /^(?:hash|sudo|doas|su|\.|source)$/.test(program)) return true;
  if (isGitCommand(command)) return /^(?:PATH|a variable)/.test(command?.altered ?? "");
  if (/^(?:env|command|exec|unset)$/.test(program)) return /^-(?![vV]$)|^PATH$/.test(option);
  return (
    /^(?:ba|da|z|k)?sh$/.test(program) &&
    command?.words.some((word) => /^(?:-[a-z]*[li][a-z]*|--login)$/.test(word)) === true
  );
}

/** Whether a part writes a git directory, and has no code of its own and no other file that code could swap for a link. */
function isGitsOwn(policy: Policy, site: Site, effects: readonly Effect[]): boolean {
  if (!effects.some((effect) => writesGitDirectory(site, effect))) return false;
  return effects.every((effect) => {
    if (isUnreadCode(effect) || goesPastPath(effect)) return false;
    if (effect.kind !== "read" && effect.kind !== "write" && effect.kind !== "secret") return true;
    if (withhold(policy, site, judge(policy, site, effect, "own"))) return false;
    return (
      effect.kind === "secret" ||
      /^(?:git|jj)$/.test(effect.command?.words[0] ?? "") ||
      gitDirAround(effect.path) !== undefined
    );
  });
}

/** Settles what runs in the sandbox and what outside, and judges each effect where it would happen. */
export function plan(policy: Policy, site: Site, { effects, parts }: Analysis, sandbox: SandboxKind): Plan {
  if (sandbox !== "own") {
    const findings = effects.map((effect) => judge(policy, site, unwatched(effect), sandbox));
    return { findings, confinement: { kind: sandbox === "host" && effects.some(isCode) ? "host" : "none" } };
  }

  // A line that cannot be split is one part.
  const partOf = ({ part }: Effect): number | undefined => (parts === undefined ? 0 : part);
  const partsWith = (test: (effect: Effect) => boolean): Set<number | undefined> =>
    new Set(effects.filter(test).map(partOf));
  const released = partsWith((effect) => isReleased(policy, site, effect));
  const leaving = effects.filter((effect) => usesCredentials(effect) || isReleased(policy, site, effect));
  const outside = new Set(leaving.map(partOf));
  if (effects.some(({ kind }) => kind === "unconfined") || outside.has(undefined)) {
    return { findings: effects.map((effect) => judgeOutside(unwatched(effect))), confinement: { kind: "none" } };
  }
  for (const part of partsWith((effect) => writesGitDirectory(site, effect))) {
    const own = effects.filter((effect) => partOf(effect) === part);
    if (part !== undefined && isGitsOwn(policy, site, own)) outside.add(part);
  }
  const awaiting = partsWith(awaitsFetch);
  const unattended = new Set(outside.size + awaiting.size === 0 ? [] : [...released, ...partsWith(goesPastPath)]);
  const attended = [...outside].filter((part) => !unattended.has(part));

  function judgeOutside(effect: Effect): Finding {
    return judge(policy, site, effect, effect.kind === "run" && !isInseparable(effect, leaving) ? "exposed" : "none");
  }
  let isNeeded = false;
  const findings = effects.map((effect) => {
    const part = partOf(effect);
    if (awaitsFetch(effect) && unattended.has(part)) return judgeOutside(unwatched(effect));
    if (outside.has(part)) {
      const isAttended = attended.includes(part);
      isNeeded ||= isAttended && effect.kind === "run" && (isStartedByGit(effect) || isGitCommand(effect.command));
      return isStartedByGit(effect)
        ? judge(policy, site, effect, isAttended ? "own" : "exposed")
        : judgeOutside(effect);
    }
    const finding = judge(policy, site, effect, "own");
    const withheld = isAboutToBeSent(effect, effects) ? undefined : withhold(policy, site, finding);
    isNeeded ||= withheld !== undefined || isCode(effect);
    return withheld ?? finding;
  });
  const listed = (all: Iterable<number | undefined>): number[] => [...all].filter((part) => part !== undefined);
  if (!isNeeded && awaiting.size === 0) return { findings, confinement: { kind: "none" } };
  if (!isNeeded) {
    const all = parts?.keys() ?? [0];
    return {
      findings,
      confinement: { kind: "split", outside: [...all], attended: listed(awaiting), isAllOutside: true },
    };
  }
  if (outside.size === 0) return { findings, confinement: { kind: "whole" } };
  return { findings, confinement: { kind: "split", outside: listed(outside), attended: listed(attended) } };
}
