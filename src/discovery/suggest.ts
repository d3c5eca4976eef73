import { join } from "node:path";
import { policyWithGrants } from "../gate/judge.js";
import type { Situation } from "../gate/situation.js";
import type { Effect } from "../model/effect.js";
import type { Decision, Policy } from "../model/policy.js";
import type { SandboxKind } from "../model/verdict.js";
import { decide } from "../policy/decide.js";
import { sandboxSupport } from "../sandbox/support.js";
import type { Sql } from "../store/database.js";
import { rankByRelevance } from "./relevance.js";
import { listTools } from "./stored.js";
import type { Capability, DiscoveredTool } from "./tool.js";

/** A use of a tool that would not pass as things stand. */
export interface Need {
  readonly to: Capability;
  readonly decision: "ask" | "deny";
  /** The rule that would have to be granted, with capitals for what depends on the call. Absent where none would do. */
  readonly grant?: string;
}

export interface ToolSuggestion extends Omit<DiscoveredTool, "offers" | "source"> {
  /** Empty where all its uses pass without a question. */
  readonly needs: readonly Need[];
}

const MAX_SUGGESTIONS = 5;
/** Names reach a model's instructions, and a repository may have chosen them. */
const PLAIN_NAME = /^[\w.+@:-]{1,64}$/;

interface Use {
  readonly effect: Effect;
  readonly grant?: string;
}

/** A typical effect of one use of a tool, to put before the evaluator. */
function typicalUse({ kind, name }: DiscoveredTool, capability: Capability | "start", root: string): Use {
  const command = { words: [name], stem: 1 };
  const path = join(root, "a-file");
  const byCommand = `command(${name} WORDS *)`;
  switch (capability) {
    case "start":
      if (kind === "program") return { effect: { kind: "invoke", command } };
      return { effect: { kind: "tool", server: name, name: "", tier: "read-only" } };
    case "read files":
      return { effect: { kind: "read", path } };
    case "write files":
      return { effect: { kind: "write", how: "write", path }, grant: "write_file(PATH)" };
    case "read a service":
      return { effect: { kind: "service-read", command } };
    case "run code":
      return { effect: { kind: "run", command }, grant: byCommand };
    case "fetch":
      return { effect: { kind: "fetch", host: "host.invalid", command }, grant: "read_url(HOST)" };
    case "send":
      return { effect: { kind: "send", host: "host.invalid", command }, grant: "write_url(HOST)" };
    case "change a service":
      return { effect: { kind: "service-change", command }, grant: byCommand };
    case "show secrets":
      return { effect: { kind: "secret", source: "service", why: "credentials", command } };
    case "call tools":
      return { effect: { kind: "tool", server: name, name: "" }, grant: `mcp(${name}/TOOL)` };
  }
}

/** Undefined for a tool that the policy denies outright. */
function withNeeds(
  tool: DiscoveredTool,
  policy: Policy,
  { site }: Situation,
  sandbox: SandboxKind,
): ToolSuggestion | undefined {
  const start = typicalUse(tool, "start", site.root).effect;
  const verdictOf = (...effects: Effect[]) =>
    decide(policy, { effects: [start, ...effects], script: tool.name }, { site, fingerprint: "", sandbox });
  const isDenied = ({ decision }: { readonly decision: Decision }): boolean => decision === "deny";
  if (isDenied(verdictOf())) return undefined;
  const needs = tool.can.flatMap((to): Need[] => {
    const { effect, grant } = typicalUse(tool, to, site.root);
    const { decision, required, override } = verdictOf(effect);
    if (decision === "allow") return [];
    const isGrantable = decision === "ask" && required !== "person" && override === undefined;
    return [{ to, decision, ...(isGrantable && grant !== undefined && { grant }) }];
  });
  const { kind, name, summary, can, tier } = tool;
  return { kind, name, summary, can, tier, needs };
}

/** The discovered tools that fit a task, best first, each with what would have to be granted under the live policy. */
export async function suggestTools(sql: Sql, situation: Situation, task: string): Promise<ToolSuggestion[]> {
  const { caller, site } = situation;
  const tools = (await listTools(sql, site.repository)).filter(({ name }) => PLAIN_NAME.test(name));
  const policy = await policyWithGrants(sql, situation);
  const sandbox = caller.sandbox ?? ((await sandboxSupport(site.stateDir, caller.env)).available ? "own" : "none");
  const suggestions: ToolSuggestion[] = [];
  for (const tool of rankByRelevance(tools, task)) {
    const suggestion = withNeeds(tool, policy, situation, sandbox);
    if (suggestion && suggestions.push(suggestion) === MAX_SUGGESTIONS) break;
  }
  return suggestions;
}

function describeNeed({ to, decision, grant }: Need): string {
  if (decision === "deny") return `may not ${to}`;
  return grant === undefined ? `asks each time to ${to}` : `to ${to}, needs a grant of ${grant}`;
}

/** One line, for a person or for the guardrail text. */
export function describeSuggestion({ name, summary, tier, needs }: ToolSuggestion): string {
  const outlook = needs.length === 0 ? "nothing to grant" : `up to ${tier}; ${needs.map(describeNeed).join("; ")}`;
  return `${name}${summary === "" ? "" : `: ${summary}`} (${outlook})`;
}
