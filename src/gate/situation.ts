import { resolve } from "node:path";
import { followLinks } from "../analysis/linked-rules.js";
import { locateSite, resolveExisting, withWorkspaces } from "../analysis/site.js";
import type { Standing } from "../ledger/entry.js";
import { SallyportError } from "../model/errors.js";
import type { Policy } from "../model/policy.js";
import type { Environment, Site } from "../model/site.js";
import { lowerTier, type Tier } from "../model/tier.js";
import type { SandboxKind } from "../model/verdict.js";
import type { Deadline } from "../platform/deadline.js";
import { builtFile } from "../platform/install.js";
import { readPolicyFile, SYSTEM_POLICY, userPolicyFile, workspacePolicyFile } from "../policy/load/files.js";
import type { Layer, PlacedLayer } from "../policy/load/layer.js";
import { mergeLayers, type Narrowing, wideningLayers } from "../policy/load/merge.js";
import type { Sql } from "../store/database.js";
import type { CallGrant } from "../store/grants.js";
import { membershipKey } from "../store/membership.js";
import { getRecords, type RecordKey } from "../store/records.js";

/** Who calls, and from where. */
export interface Caller extends Omit<Narrowing, "tier"> {
  /** For the ledger: `claude-code`, `library`, a token's name. */
  readonly agent: string;
  /** What session grants, a session's tier and the budget are keyed by. Subagents share their parent's. */
  readonly session: string;
  /** Keys the budget in place of the session, where the agent chooses its own session names. */
  readonly account?: string;
  /** The session was made up for this process, so a held call may be made again in another session. */
  readonly transient?: boolean;
  /** Where the agent was started. */
  readonly startDir: string;
  /** The environment that calls would run in. */
  readonly env: Environment;
  /** A trusted layer in place of the workspace's: a file's path, or a compiled object. */
  readonly policy?: string | Layer;
  /** The host's own list of added directories. */
  readonly addedDirs?: readonly string[];
  /** For a replay: how things stood when the call was made. */
  readonly asItWas?: Standing;
  /** Left out, the machine is probed. */
  readonly sandbox?: SandboxKind;
  /** The host's own reviewer is on, and would see this call if the hook gave no answer. */
  readonly hostReviews?: boolean;
  /** Judging is stopped there, however busy it is. */
  readonly deadline?: Deadline;
}

/** Everything outside a call that its verdict depends on, as it is at one moment. */
export interface Situation {
  readonly caller: Caller;
  readonly site: Site;
  readonly layers: readonly PlacedLayer[];
  /** Without grants. */
  readonly policy: Policy;
  /** The tier that a person has set for the repository or the session. */
  readonly setTier?: Tier;
  /** How many calls in a row this session has made without a person. */
  readonly unasked: number;
  /** The machine belongs to a team, and only the team's answers count. */
  readonly joined: boolean;
  /** Every approval and rejection of an exact call, where they were read ahead. */
  readonly answers?: readonly CallGrant[];
}

export interface TierRecord {
  readonly tier: Tier;
  /** The ledger entry that set it. Of a repository's tier and a session's, the later holds. */
  readonly seq: number;
}

export const trustKey = (repository: string): RecordKey<string> => ["trust", repository];
export const repositoryTierKey = (repository: string): RecordKey<TierRecord> => ["tier", repository];
export const sessionTierKey = (session: string): RecordKey<TierRecord> => ["session-tier", session];
export const budgetKey = ({ account, session }: Pick<Caller, "account" | "session">): RecordKey<number> => [
  "budget",
  account ?? session,
];

/** A joined machine keeps its team's policy here, and the last one holds while the team's daemon is away. */
export const teamPolicyFile = (stateDir: string): string => `${stateDir}/team-policy.yaml`;

async function readLayers(caller: Caller, site: Site, trustedHash: string | undefined): Promise<PlacedLayer[]> {
  const layers: PlacedLayer[] = [];
  const add = async (name: string, standing: PlacedLayer["standing"]): Promise<boolean> => {
    const source = await readPolicyFile(name, site.stateDir);
    const trusted = standing === "untrusted" && source?.hash === trustedHash;
    if (source) layers.push({ name, standing: trusted ? "trusted" : standing, layer: source.layer });
    return source !== undefined;
  };
  await add(SYSTEM_POLICY, "system");
  await add(teamPolicyFile(site.stateDir), "team");
  await add(userPolicyFile(site.stateDir), "trusted");
  if (caller.policy === undefined) await add(workspacePolicyFile(site.root), "untrusted");
  else if (typeof caller.policy !== "string")
    layers.push({ name: "policy", standing: "trusted", layer: caller.policy });
  else if (!(await add(resolve(caller.policy), "trusted"))) {
    throw new SallyportError("policy-invalid", `${caller.policy}: there is no such policy file.`);
  }
  return layers;
}

const withCheckouts = (site: Site, others: readonly string[]): Site => ({
  ...site,
  checkouts: [site.root, ...others],
  workspaces: [...site.workspaces.filter((path) => path === site.root), ...others],
});

/** Throws where a policy is broken: there is no falling back to defaults. */
export async function gatherSituation(sql: Sql, stateDir: string, caller: Caller): Promise<Situation> {
  const { asItWas } = caller;
  const now = locateSite(caller.startDir, caller.env, stateDir);
  const located = asItWas ? withCheckouts(now, asItWas.checkouts) : now;
  const [trustedHash, unasked = 0, membership, ...tiers] = await getRecords(sql, [
    trustKey(located.repository),
    budgetKey(caller),
    membershipKey,
    repositoryTierKey(located.repository),
    sessionTierKey(caller.session),
  ]);
  const layers = await readLayers(caller, located, trustedHash);
  const [latest] = tiers.filter((tier) => tier !== undefined).sort((a, b) => b.seq - a.seq);
  if (membership && !layers.some(({ standing }) => standing === "team")) {
    throw new SallyportError("policy-invalid", `${teamPolicyFile(stateDir)} is missing. Run "sallyport sync".`);
  }
  const setTier = asItWas ? asItWas.tier : latest?.tier;
  const merged = mergeLayers(layers, {
    ...caller,
    tier: setTier,
    roles: [...(membership?.role === undefined ? [] : [membership.role]), ...(caller.roles ?? [])],
    tierCap: lowerTier(caller.tierCap ?? "full-access", membership?.tier ?? "full-access"),
  });
  const added = [...wideningLayers(layers).flatMap(({ workspaces }) => workspaces), ...(caller.addedDirs ?? [])];
  const site: Site = {
    ...withWorkspaces(located, added),
    policyFiles: layers.filter(({ name }) => name.startsWith("/")).map(({ name }) => resolveExisting(name)),
    installDir: builtFile(""),
  };
  const policy = { ...merged, deny: followLinks(site, merged.deny), ask: followLinks(site, merged.ask) };
  return { caller, site, layers, policy, setTier, unasked, joined: membership !== undefined };
}
