import { basename, dirname } from "node:path";
import { isCode, type ReadEffect, type WriteEffect } from "../model/effect.js";
import type { Policy, Rule } from "../model/policy.js";
import type { Environment, Site } from "../model/site.js";
import { satisfies } from "../model/tier.js";
import type { Finding } from "../model/verdict.js";
import { isWithin } from "../platform/paths.js";
import { gitDirAround, isGitCommand, liesInGitDirectory } from "./git-directory.js";
import { judge } from "./judge.js";
import { basesOf } from "./match-path.js";
import { zoneOf } from "./places.js";
import { isProtected } from "./protected.js";
import { isSecret, isSecretName } from "./secrets.js";

/** What a sandbox is derived from. */
export interface Terms {
  readonly policy: Policy;
  readonly site: Site;
  /** The environment in which the call was judged, less its secrets. */
  readonly env: Environment;
  readonly findings: readonly Finding[];
}

/** Where this user's tools and their caches really are. */
export interface Toolbox {
  /** Readable, and never writable unasked. */
  readonly toolchains: readonly string[];
  readonly caches: readonly string[];
  /** The repository's git directory, which may lie outside the workspace. */
  readonly gitDir?: string;
  /** All of them as tools name them, which may be through links. */
  readonly names: readonly string[];
}

export type Access = "hidden" | "read" | "write";

type FileEffect = ReadEffect | WriteEffect;

/** What contained code may do with files. Every answer comes from the evaluator that judges calls. */
export interface Profile {
  readonly site: Site;
  readonly toolbox: Toolbox;
  /** The file effects that were allowed or approved for this command. */
  readonly granted: readonly FileEffect[];
  /** At a tier that may not write, temp is a private one. */
  readonly hasOwnTemp: boolean;
  accessTo(path: string): Access;
  /** The paths that the call may write whatever it puts there. A template's copy is not among them. */
  readonly approved: readonly string[];
  /** Whether the call or the policy lets code write the path, though it is guarded. */
  isApproved(path: string): boolean;
  /** False for a path that must not stay if it appears during the run. */
  mayCreate(path: string): boolean;
  /** Whether contained code has leave to change the refs and objects in this git directory. A git command in its line gives none. */
  writesHistory(gitDir: string): boolean;
}

/** Whether nothing but the zone and the tier stands against a path: no rule, and it is neither secret nor protected. */
const isOrdinary = ({ rule, required }: Finding): boolean => rule === undefined && required !== "person";

/** A checkout of Sallyport itself must be able to rebuild itself. */
const withoutOwnSource = (site: Site): Site =>
  site.installDir !== undefined && site.workspaces.includes(dirname(site.installDir))
    ? { ...site, installDir: undefined }
    : site;

/** Pure: it looks at no disk. `isPublic` tells which files with a secret's name hold none, and `isMade` which the agent made. */
export function profileOf(
  terms: Terms,
  toolbox: Toolbox,
  isPublic: (path: string) => boolean = () => false,
  isMade: (path: string) => boolean = () => false,
): Profile {
  const { policy } = terms;
  const site = withoutOwnSource(terms.site);
  const mayWriteWorkspace = satisfies(policy.tier, "workspace-write");
  const effects = terms.findings.flatMap(({ effect, withheld }): FileEffect[] => {
    if (effect.kind === "use" && !withheld) return [{ ...effect, kind: "read" }];
    return !withheld && (effect.kind === "read" || effect.kind === "write") ? [effect] : [];
  });
  const granted = effects.filter((effect) => effect.kind === "read" || effect.how !== "history");
  const runsCode = terms.findings.some(({ effect }) => isCode(effect));
  const passedOver = new Set(
    terms.findings.flatMap(({ effect, withheld }) => (withheld && effect.kind === "read" ? effect.path : [])),
  );

  const holdsAt = (path: string): "nothing-secret" | undefined =>
    isSecret(site, path) && isPublic(path) ? "nothing-secret" : undefined;

  /** A file that a search would print is not being used by code. */
  function judged(kind: FileEffect["kind"], path: string, file = { path, holds: holdsAt(path) }): Finding {
    if (kind === "write") return judge(policy, site, { kind, ...file, how: "write" }, "own");
    return judge(policy, site, { kind: runsCode && !passedOver.has(path) ? "use" : "read", ...file }, "own");
  }
  const liesInAny = (directories: readonly string[], path: string): boolean =>
    directories.some((directory) => isWithin(path, directory));

  /** A granted tree opens what lies in it, but nothing that is guarded for a reason of its own. */
  function isGranted(kind: FileEffect["kind"], path: string, finding: Finding): boolean {
    return granted.some((effect) => {
      if (effect.kind !== kind || !isWithin(path, effect.path)) return false;
      if (effect.path === path) return finding.decision !== "deny";
      if (!effect.tree || finding.decision === "deny") return false;
      const addsGuard = [isSecret, isProtected].some((is) => is(site, path) && !is(site, effect.path));
      const root = judged(kind, effect.path);
      return isOrdinary(finding) || (!addsGuard && !isOrdinary(root) && finding.rule === root.rule);
    });
  }

  function writesHistory(gitDir: string): boolean {
    const head = `${gitDir}/HEAD`;
    const namesIt = (rule: Rule): boolean =>
      rule.action === "write_file" && basesOf(site, rule).some((base) => base === gitDir || base === head);
    if (policy.allow.some(namesIt) && judged("write", head).decision === "allow") return true;
    return effects.some(({ path, command, ...effect }) => {
      if (effect.kind !== "write") return false;
      const isThere = gitDirAround(path) === gitDir || liesInGitDirectory(site, gitDir, path);
      if (gitDir !== toolbox.gitDir && zoneOf(site, gitDir) === "temp") return isThere;
      // They are scripts that cannot be parted from the code that they are given, and they always ask.
      if (isGitCommand(command)) return isThere && /^filter-(?:branch|repo)$/.test(command?.meaning?.operands[1] ?? "");
      if (effect.how === "delete" && effect.tree) return isWithin(gitDir, path) && !site.workspaces.includes(path);
      return (
        effect.how === "write" &&
        (path === head || (effect.tree !== undefined && gitDirAround(path) !== undefined && isWithin(gitDir, path)))
      );
    });
  }

  function mayWrite(path: string, finding: Finding): boolean {
    const gitDir =
      toolbox.gitDir && liesInGitDirectory(site, toolbox.gitDir, path) ? toolbox.gitDir : gitDirAround(path);
    if (gitDir !== undefined && isOrdinary(finding)) return writesHistory(gitDir);
    if (isGranted("write", path, finding)) return true;
    if (isOrdinary(finding) && liesInAny(toolbox.caches, path)) return mayWriteWorkspace;
    if (finding.decision !== "allow") return false;
    if (finding.cause !== "tier") return true;
    const zone = zoneOf(site, path);
    if (zone === "workspace") return true;
    if (zone === "system" || liesInAny(toolbox.toolchains, path)) return false;
    return zone === "temp" || satisfies(policy.tier, "full-access");
  }

  function accessTo(path: string): Access {
    if (isWithin(path, site.stateDir)) return "hidden";
    const file = { path, holds: holdsAt(path) };
    const finding = judged("read", path, file);
    const isAllowed = finding.decision === "allow" || isGranted("read", path, finding);
    if (!isAllowed && !isOrdinary(finding))
      return finding.effect.kind === "use" && finding.cause === "person" && isMade(path) ? "read" : "hidden";
    // No sandbox can let a file be written and not read.
    if (mayWrite(path, judged("write", path, file))) return "write";
    const tools = [...toolbox.toolchains, ...toolbox.caches, ...(toolbox.gitDir ? [toolbox.gitDir] : [])];
    return isAllowed || liesInAny(tools, path) ? "read" : "hidden";
  }

  function mayCreate(path: string): boolean {
    const finding = judged("write", path);
    if (finding.decision === "allow" || isOrdinary(finding) || isGranted("write", path, finding)) return true;
    // A new key or `.env` holds nothing of the user's, and tests make them all the time.
    return finding.rule === undefined && !isProtected(site, path) && isSecretName(basename(path));
  }

  const approved = granted.flatMap(({ kind, holds, path }) => (kind === "write" && !holds ? path : []));
  const isApproved = (path: string): boolean => approved.includes(path) || judged("write", path).decision === "allow";

  return {
    site,
    toolbox,
    granted,
    approved,
    isApproved,
    hasOwnTemp: !mayWriteWorkspace,
    accessTo,
    mayCreate,
    writesHistory,
  };
}
