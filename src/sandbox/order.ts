import type { Unsaved } from "../analysis/files/unsavable.js";
import type { Clearance } from "../model/clearance.js";
import type { Part } from "../model/effect.js";
import { usage } from "../model/errors.js";
import { perObject } from "../model/memory.js";
import type { Action, Rule } from "../model/policy.js";
import type { Confinement } from "../model/verdict.js";
import { nameFor } from "../platform/files.js";
import { isGitCommand } from "../policy/git-directory.js";
import type { Terms } from "../policy/profile.js";
import { isSecretVariable } from "../policy/secrets.js";
import { type PointOrder, pointOrderOf } from "../undo/due.js";

/** A cleared shell call as plain data, which a ticket can carry to the process that runs it. */
export interface Order extends Terms {
  /** The hash of the ledger entry that cleared it. */
  readonly entry: string;
  /** `nameFor(site.repository)`, worked out ahead so that the wrapper reaches its helper before it loads node:crypto. */
  readonly repositoryName?: string;
  /** Where the helper can have a person asked about a connection. See network/waiting.ts. */
  readonly asker?: string;
  readonly script: string;
  readonly cwd: string;
  readonly confinement: Confinement;
  readonly parts?: readonly Part[];
  /** Set for a hook or other code that git starts: the index that git named to it, and the files that it is to fill in. */
  readonly startedByGit?: { readonly index?: string; readonly files: readonly string[] };
  /** The undo point to take first. A part of a line has none of its own. */
  readonly undo?: PointOrder;
  /** What that point could not save, which a sandbox keeps read-only. */
  readonly unsaved?: readonly Unsaved[];
}

const SHAPING: ReadonlySet<Action> = new Set([
  "read_file",
  "write_file",
  "use_file",
  "read_url",
  "write_url",
  "send_secret",
]);

/** As much of the rules as shapes a sandbox, since every contained call carries them along. */
const shaping = perObject((rules: readonly Rule[]): readonly Rule[] =>
  rules
    .filter(({ action }) => SHAPING.has(action))
    .map(({ action, pattern, except }) => ({ action, pattern, except, source: "" })),
);

export function termsOf({ policy, site, env, verdict }: Pick<Clearance, "policy" | "site" | "env" | "verdict">): Terms {
  return {
    policy: { ...policy, allow: shaping(policy.allow), ask: shaping(policy.ask), deny: shaping(policy.deny) },
    site,
    env: Object.fromEntries(Object.entries(env).filter(([name]) => !isSecretVariable(name))),
    findings: verdict.findings.filter(({ effect }) =>
      effect.kind === "invoke" ? isGitCommand(effect.command) : effect.kind !== "none",
    ),
  };
}

export function orderOf(clearance: Clearance, undo: PointOrder | undefined = pointOrderOf(clearance)): Order {
  const { analysis, call, site, verdict } = clearance;
  if (analysis.script === undefined) throw usage(`${call.tool} is not a shell call.`);
  return {
    entry: clearance.entry,
    repositoryName: nameFor(site.repository),
    script: analysis.script,
    cwd: call.cwd,
    confinement: verdict.confinement,
    parts: verdict.confinement.kind === "split" ? analysis.parts : undefined,
    undo,
    ...termsOf(clearance),
  };
}

/** Whether the script might leave its shell in another directory. */
export const mayChangeDirectory = (script: string): boolean => /(?<![\w./-])(?:cd|pushd|popd)(?![\w./-])/.test(script);
