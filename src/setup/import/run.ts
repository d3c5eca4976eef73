import { hidePasswords } from "../../hosts/rules/passwords.js";
import type { Site } from "../../model/site.js";
import { addRules, type NewRule, planEdit } from "../../policy/load/edit.js";
import { userPolicyFile, workspacePolicyFile } from "../../policy/load/files.js";
import { accountFor } from "./account.js";
import type { ImportReport } from "./report.js";
import { type RuleFile, readRuleFile } from "./sources.js";

export interface ImportOptions {
  /** One policy file for all the rules, in place of the user's and the workspace's. */
  readonly to?: string;
  readonly dryRun?: boolean;
  /** Leaves out the allows that amount to "run anything". */
  readonly skipBroad?: boolean;
}

/** Reads every file and checks every edit before it writes any. It never trusts the workspace's policy. */
export async function runImport(
  files: readonly RuleFile[],
  site: Site,
  { to, dryRun = false, skipBroad = false }: ImportOptions,
): Promise<ImportReport> {
  const workspacePolicy = workspacePolicyFile(site.root);
  const additions = new Map<string, NewRule[]>();
  const sources = files.map((source) => {
    const { file, level, rules, remarks } = readRuleFile(source, site);
    const policy = to ?? (level === "user" ? userPolicyFile(site.stateDir) : workspacePolicy);
    const accounted = rules.map((rule) => accountFor(rule, site, skipBroad));
    const fresh = accounted.flatMap((each) => each.additions);
    if (fresh.length > 0) additions.set(policy, [...(additions.get(policy) ?? []), ...fresh]);
    return { file, policy, rules: accounted.map(({ account }) => account), remarks: remarks.map(hidePasswords) };
  });
  const plans = [...additions].map(([file, rules]) => ({ file, rules, edit: planEdit(file, rules) }));
  const policies = await Promise.all(
    plans.map(async ({ file, rules, edit }) => {
      const { added } = dryRun ? edit : await addRules(file, rules);
      return { file, added: added.length, needsTrust: file === workspacePolicy };
    }),
  );
  return { sources, policies, written: !dryRun };
}
