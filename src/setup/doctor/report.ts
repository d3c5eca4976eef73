import { locateSite, resolveExisting, stateDirOf } from "../../analysis/site.js";
import { judge } from "../../gate/judge.js";
import { Keeper } from "../../gate/keeper.js";
import type { Caller, Situation } from "../../gate/situation.js";
import type { Host } from "../../hosts/host.js";
import { blocking, type Place, type Problem, warning } from "../../hosts/inspection.js";
import { messageOf } from "../../model/errors.js";
import { type Decision, type Policy, ruleText } from "../../model/policy.js";
import type { Progress } from "../../model/progress.js";
import { redact } from "../../model/redact.js";
import type { Standing } from "../../policy/load/layer.js";
import { type SandboxSupport, sandboxSupport } from "../../sandbox/support.js";
import { trySandbox } from "../../sandbox/trial.js";
import { installedHosts } from "../install.js";
import { brokenStore, type LedgerReport, reportLedger, reportTools, type ToolReport } from "./gate.js";
import { examine } from "./hosts.js";
import { PROBES, probeHook } from "./probe.js";
import { reportUndo, type UndoReport } from "./undo.js";

export interface HostReport {
  readonly host: string;
  readonly status: "active" | "INACTIVE" | "blocking";
  readonly untested: boolean;
  readonly file: string;
  readonly asks: string;
  /** What becomes of code that cannot be seen into. */
  readonly code: string;
  /** What holds for the calls themselves, and not for what such code does. */
  readonly unenforced: readonly string[];
  readonly gaps: readonly string[];
  readonly problems: readonly Problem[];
}

export interface PolicyReport extends Partial<Pick<Policy, "tier" | "mode" | "unattended" | "reviewer">> {
  readonly ok: boolean;
  readonly layers: readonly { readonly name: string; readonly standing: Standing; readonly rules: number }[];
  readonly problems: readonly Problem[];
}

export interface Report {
  /** Nothing worse than a warning was found. */
  readonly ok: boolean;
  readonly workspace: string;
  /** False in the home directory and in `/`, which are never a workspace. */
  readonly isWorkspace: boolean;
  readonly hosts: readonly HostReport[];
  readonly sandbox: { readonly available: boolean; readonly problems: readonly Problem[] };
  /** Absent where the policy cannot be read. */
  readonly undo?: UndoReport;
  readonly ledger: LedgerReport;
  readonly policy: PolicyReport;
  readonly tools: readonly ToolReport[];
}

interface GateReport extends Pick<Report, "ledger" | "policy" | "tools"> {
  readonly situation?: Situation;
  readonly harmless?: Decision;
}

function reportPolicy({ layers, policy: { tier, mode, unattended, reviewer } }: Situation): PolicyReport {
  const problems = layers
    .filter(({ standing }) => standing === "untrusted")
    .map(({ name }) =>
      warning(`${name} is not trusted, so it can only tighten the policy.`, "Read it, then run `sallyport trust`."),
    );
  const counted = layers.map(({ name, standing, layer }) => ({
    name,
    standing,
    rules: layer.allow.length + layer.ask.length + layer.deny.length,
  }));
  return { ok: true, tier, mode, unattended, reviewer, layers: counted, problems };
}

async function reportGate(caller: Caller, stateDir: string, progress: Progress): Promise<GateReport> {
  const unread = (problems: Problem[]): PolicyReport => ({ ok: false, layers: [], problems });
  const keeper = await Keeper.open(stateDir, { dry: true }).catch((error) => brokenStore(error, stateDir));
  if (!(keeper instanceof Keeper)) return { ledger: keeper, policy: unread([]), tools: [] };
  const ledger = await reportLedger(keeper, progress).catch((error) => brokenStore(error, stateDir));
  try {
    const situation = await keeper.situation(caller);
    const { verdict } = await judge(keeper.database, situation, { tool: "Bash", input: { command: PROBES.harmless } });
    const tools = await reportTools(keeper, situation);
    return { ledger, policy: reportPolicy(situation), tools, situation, harmless: verdict.decision };
  } catch (error) {
    return {
      ledger,
      policy: unread([blocking(messageOf(error), "Mend the policy. Until then every call is stopped.")]),
      tools: [],
    };
  } finally {
    await keeper.close();
  }
}

/** A host's sandbox knows nothing of the policy. */
const unenforcedByHost = (policy: Policy | undefined): string[] => [
  "reading secrets, secret variables and private files in home",
  "changing protected files in the workspace",
  ...[...(policy?.deny ?? []), ...(policy?.ask ?? [])]
    .filter(({ action }) => /_(?:file|url)$/.test(action))
    .map((rule) => redact(ruleText(rule))),
];

function containment(
  host: Host,
  place: Place,
  support: SandboxSupport,
  policy?: Policy,
): Pick<HostReport, "code" | "unenforced"> {
  const sandbox = host.inspection.sandbox(place, support.available);
  if (sandbox === "host") {
    const code = `runs in ${host.title}'s own sandbox where that is known to be on, and otherwise asks`;
    return { code, unenforced: [...new Set(unenforcedByHost(policy))] };
  }
  const isContained = sandbox === "own" && support.available;
  return { code: isContained ? "runs in Sallyport's sandbox" : "asks, since it would run unconfined", unenforced: [] };
}

async function reportHost(host: Host, place: Place, support: SandboxSupport, gate: GateReport): Promise<HostReport> {
  const { guards, problems: found } = await examine(host, place);
  const commands = [...new Map(guards.map((hook) => [hook.command, hook])).values()];
  const problems = [...found, ...commands.flatMap((hook) => probeHook(host, hook, place, gate.harmless))];
  const has = (severity: Problem["severity"]): boolean => problems.some((problem) => problem.severity === severity);
  const { asks, gaps } = host.inspection;
  const usesInbox = gate.situation?.joined || guards.some(({ command }) => /--ask[ =]inbox/.test(command));
  return {
    host: host.name,
    status: has("inactive") ? "INACTIVE" : has("blocking") ? "blocking" : "active",
    untested: host.untested === true,
    file: host.installer.file(place.env),
    asks: usesInbox ? "in the inbox" : asks,
    // Settings that cannot be read say nothing of a sandbox.
    ...(guards.length > 0 ? containment(host, place, support, gate.situation?.policy) : { code: "", unenforced: [] }),
    gaps,
    problems,
  };
}

export function placeOf({ startDir, env }: Pick<Caller, "startDir" | "env">): Place {
  return { env, startDir: resolveExisting(startDir), root: locateSite(startDir, env, stateDirOf(env)).root };
}

/** What is really enforced for an agent started where `caller` is. With no hosts named, all that are found. */
export async function diagnose(caller: Caller, named: readonly Host[], progress: Progress): Promise<Report> {
  const stateDir = stateDirOf(caller.env);
  const place = placeOf(caller);
  const support = await sandboxSupport(stateDir, caller.env);
  const gate = await reportGate(caller, stateDir, progress);
  const { situation } = gate;
  const trial =
    support.available && situation ? await trySandbox(situation.policy, situation.site, caller.env) : support;
  const hosts: HostReport[] = [];
  for (const host of named.length > 0 ? named : installedHosts(caller.env))
    hosts.push(await reportHost(host, place, support, gate));
  const { ledger, policy, tools } = gate;
  const problems = trial.available
    ? []
    : support.available
      ? [blocking("This workspace's sandbox does not start, so tests, builds and scripts are refused.", trial.advice)]
      : [warning("No sandbox works here, so tests, builds and scripts ask.", trial.advice)];
  const ok =
    trial.available === support.available && ledger.ok && policy.ok && hosts.every(({ status }) => status === "active");
  return {
    ok,
    workspace: place.root,
    isWorkspace: locateSite(caller.startDir, caller.env, stateDir).workspaces.length > 0,
    hosts,
    sandbox: { available: trial.available, problems },
    undo: gate.situation && reportUndo(gate.situation.site),
    ledger,
    policy,
    tools,
  };
}
