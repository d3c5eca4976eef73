// The paths that a sandbox's layout must consider before any survey. The profile says what becomes of each.
import { resolveExisting } from "../../analysis/site.js";
import type { Rule } from "../../model/policy.js";
import { satisfies } from "../../model/tier.js";
import { entryAt, namesIn } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import { judge } from "../../policy/judge.js";
import { basesOf, splitPattern } from "../../policy/match-path.js";
import { SYSTEM_DIRS, zoneOf } from "../../policy/places.js";
import type { Access, Profile } from "../../policy/profile.js";
import { HOME_PROTECTED, PROTECTED_NAMES, STARTUP_NAMES } from "../../policy/protected.js";
import { HOME_SECRETS, SYSTEM_SECRETS } from "../../policy/secrets.js";
import { pathsMentioned } from "../mentions.js";
import type { Order } from "../order.js";
import { codeCaches } from "../toolbox.js";
import { isFileRule } from "./survey.js";

export interface Place {
  /** As it is named, which may be through links. */
  readonly name: string;
  /** The most that it may be opened beyond the directory that it is in. It can always be closed. */
  readonly opensTo: Access;
}

// biome-ignore format: a table
const AGENT_DIRS = [
  ".agents", ".claude/plugins", ".claude/skills", ".codex/skills", ".config/opencode/skill", ".config/opencode/skills",
  ".gemini/extensions", ".gemini/skills",
];

const HOME_GUARDED = [...HOME_SECRETS, ...HOME_PROTECTED, ...PROTECTED_NAMES, ...STARTUP_NAMES];

/** Where the file rules start. */
export const ruleBases = ({ site }: Pick<Order, "site">, rules: readonly Rule[]): string[] =>
  rules.filter(isFileRule).flatMap((rule) => [rule, ...(rule.except ?? [])].flatMap((scope) => basesOf(site, scope)));

/** Secret and protected names in home, present or not. */
export const guardedInHome = ({ site }: Pick<Order, "site">): string[] =>
  HOME_GUARDED.map((name) => `${site.home}/${name}`);

export function placesOf(order: Order, { toolbox, granted }: Profile): Place[] {
  const { site, policy } = order;
  const opening = (opensTo: Access, names: readonly string[]): Place[] => names.map((name) => ({ name, opensTo }));
  const mentioned = pathsMentioned(order.script, order.cwd, site);
  const withheld = order.findings.flatMap(({ effect, withheld }) => (withheld && "path" in effect ? effect.path : []));
  const bases = ruleBases(order, [...policy.allow, ...policy.ask, ...policy.deny]);
  const isEverywhere =
    satisfies(policy.tier, "full-access") || bases.includes("/") || granted.some(({ path }) => path === "/");
  return [
    ...opening("read", [...SYSTEM_DIRS, ...AGENT_DIRS.map((name) => `${site.home}/${name}`)]),
    ...opening("read", [...toolbox.names, ...toolbox.toolchains, ...(site.installDir ? [site.installDir] : [])]),
    ...opening(
      "read",
      mentioned.filter((path) => zoneOf(site, path).startsWith("agent")),
    ),
    ...opening("write", [
      order.env.HOME ?? site.home,
      ...site.workspaces,
      ...site.tempDirs,
      ...toolbox.caches,
      ...bases,
    ]),
    ...opening("write", [toolbox.gitDir ?? [], isEverywhere ? namesIn("/").map((name) => `/${name}`) : []].flat()),
    ...granted.map(
      ({ kind, path, via }): Place => ({ name: via && resolveExisting(via) === path ? via : path, opensTo: kind }),
    ),
    ...opening("hidden", [site.stateDir, ...site.policyFiles, ...SYSTEM_SECRETS, ...guardedInHome(order)]),
    ...opening("hidden", codeCaches(order.env)),
    ...opening("hidden", [...withheld, ...mentioned, ...toolbox.toolchains.map((path) => `${path}/credentials`)]),
  ].filter(({ name }) => entryAt(name) !== undefined);
}

/** The absent paths that the command has leave to write, and what each is likely to become. */
export function absentTargets({ site, policy }: Order, profile: Profile): Map<string, "file" | "directory"> {
  const written = profile.granted.filter((effect) => effect.kind === "write" && effect.how === "write");
  const byRule = policy.allow
    .filter(({ action }) => action === "write_file")
    .flatMap((rule) => basesOf(site, rule).map((path) => ({ path, isTree: splitPattern(rule.pattern).glob !== "" })));
  const byEffect = written.map(({ path, tree, command }) => ({
    path,
    isTree: tree !== undefined || command?.words[0] === "mkdir",
  }));
  const absent = [...byEffect, ...byRule].filter(
    ({ path }) => !entryAt(path) && resolveExisting(path) === path && !/^\/(?:dev|proc|run)\//.test(path),
  );
  const holdsAnother = (path: string): boolean =>
    absent.some((other) => other.path !== path && isWithin(other.path, path));
  return new Map(absent.map(({ path, isTree }) => [path, isTree || holdsAnother(path) ? "directory" : "file"]));
}

/** A rule or an approval that names a cache, or a part of one, means the real thing. */
export function namedForWriting(order: Order, { granted }: Profile, cache: string): string[] {
  const { policy, site } = order;
  const isRuled = (path: string): boolean =>
    judge(policy, site, { kind: "write", how: "write", path }, "own").rule !== undefined;
  const bases = ruleBases(order, policy.allow).filter((path) => isWithin(path, cache));
  const approved = granted.flatMap(({ kind, path }) => (kind !== "write" ? [] : isWithin(cache, path) ? cache : path));
  return [...[cache, ...bases].filter(isRuled), ...approved.filter((path) => isWithin(path, cache) && entryAt(path))];
}
