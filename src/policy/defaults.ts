import type { Effect, ReadEffect, WriteEffect } from "../model/effect.js";
import type { Policy } from "../model/policy.js";
import type { Site, Zone } from "../model/site.js";
import type { Requirement } from "../model/tier.js";
import { changesHistoryByHand } from "./git-directory.js";
import { isLoopback } from "./match-host.js";
import { liesIn, zoneOf } from "./places.js";
import { isProtected } from "./protected.js";
import { isSecret } from "./secrets.js";

/** What an effect needs when no rule speaks of it and no sandbox is involved. */
export interface Default {
  readonly required: Requirement;
  /** What makes it so, in a few words. */
  readonly note?: string;
  /** Who may lift the question, where not every allow rule: only a rule that names the file, or none. */
  readonly lifts?: "named" | "never";
}

const ZONE_NOTES: Readonly<Record<Zone, string>> = {
  workspace: "in the workspace",
  temp: "in temp",
  system: "a system or toolchain file",
  agent: "one of the agent's own files",
  "agent-scratch": "the agent's plans and memory",
  home: "in home, outside the workspace",
  elsewhere: "outside the workspace",
};

const namesOf = ({ path, via }: ReadEffect | WriteEffect): string[] => (via === undefined ? [path] : [path, via]);

const isOnSecret = (site: Site, effect: ReadEffect | WriteEffect): boolean =>
  effect.holds !== "nothing-secret" && namesOf(effect).some((path) => isSecret(site, path));

/** A tree that holds the home directory is at least as private as home. */
const zoneOfEffect = (site: Site, { path, tree }: ReadEffect | WriteEffect): Zone =>
  tree !== undefined && liesIn(site, site.home, path) ? "home" : zoneOf(site, path);

function ofRead(site: Site, effect: ReadEffect): Default {
  if (isOnSecret(site, effect)) return { required: "person", note: "a secret", lifts: "named" };
  if (effect.holds === "token") return { required: "person", note: "it holds a token", lifts: "named" };
  if (effect.tree === "unsurveyed") {
    return { required: "person", note: "too large to check for secrets", lifts: "never" };
  }
  return ofPlainRead(site, effect);
}

/** What a read needs once any secrets in it are hidden. */
export function ofPlainRead(site: Site, effect: ReadEffect): Default {
  const zone = zoneOfEffect(site, effect);
  return { required: zone === "home" || zone === "elsewhere" ? "full-access" : "read-only", note: ZONE_NOTES[zone] };
}

function ofWrite(site: Site, effect: WriteEffect): Default {
  const zone = zoneOfEffect(site, effect);
  const names = namesOf(effect);
  const tidiesTemp = zone === "temp" && effect.how === "delete" && !site.policyFiles.includes(effect.path);
  const changesGate =
    site.installDir !== undefined && effect.how !== "delete" && liesIn(site, effect.path, site.installDir);
  if (changesGate || (!tidiesTemp && names.some((path) => isProtected(site, path)))) {
    return { required: "person", note: "protected: it decides what runs later", lifts: "never" };
  }
  if (isOnSecret(site, effect)) return { required: "person", note: "a secret", lifts: "named" };
  if (changesHistoryByHand(site, effect)) return { required: "full-access", note: "it holds the repository's history" };
  if (effect.connects) return { required: "full-access", note: "a socket or a device", lifts: "named" };
  if (effect.tree === "unsurveyed" && zone !== "temp") {
    return { required: "full-access", note: "it could change any file there" };
  }
  const ordinary = zone === "workspace" || zone === "temp" || zone === "agent-scratch";
  return { required: ordinary ? "workspace-write" : "full-access", note: ZONE_NOTES[zone] };
}

/** Whether contained code may change anything outside the sandbox, such as a database on an opened port. */
export const opensServices = ({ allow }: Policy): boolean =>
  allow.some(({ action }) => action === "write_url" || action === "send_secret");

export function defaultOf(site: Site, effect: Effect): Default {
  switch (effect.kind) {
    case "invoke":
    case "list":
    case "service-read":
    case "none":
      return { required: "read-only" };
    case "read":
      return ofRead(site, effect);
    case "use":
      return ofRead(site, { ...effect, kind: "read" });
    case "send-secret":
      return { required: "person", note: "a secret" };
    case "write":
      return ofWrite(site, effect);
    case "fetch":
      return { required: effect.host !== undefined && isLoopback(effect.host) ? "read-only" : "full-access" };
    case "tool":
      if (effect.signs) return { required: "person", note: "it signs", lifts: "never" };
      return effect.tier ? { required: effect.tier } : { required: "full-access", note: "it declares no effects" };
    case "run":
    case "send":
    case "service-change":
    case "discard":
    case "unconfined":
      return { required: "full-access" };
    case "secret":
    case "unknown":
    case "forbidden":
      return { required: "person", lifts: "never" };
  }
}
