// The part of `doctor`'s report that holds for every host.

import { join } from "node:path";
import { findServers } from "../../discovery/servers.js";
import { judge } from "../../gate/judge.js";
import type { Keeper } from "../../gate/keeper.js";
import type { Situation } from "../../gate/situation.js";
import { blocking, type Problem } from "../../hosts/inspection.js";
import { verifyLedger } from "../../ledger/verify.js";
import type { ToolCall } from "../../model/call.js";
import { messageOf } from "../../model/errors.js";
import type { Decision } from "../../model/policy.js";
import type { Progress } from "../../model/progress.js";
import type { Requirement } from "../../model/tier.js";

export interface ToolReport {
  readonly tool: string;
  readonly example: string;
  readonly decision: Decision;
  readonly outcome: "allowed" | "contained" | "asks" | "denied";
  readonly required: Requirement;
}

const OUTCOMES = { allow: "allowed", ask: "asks", deny: "denied" } as const;

function examples({ site, caller, policy }: Situation): [example: string, call: ToolCall][] {
  const file_path = join(site.root, "example.txt");
  const here = site.workspaces.length > 0 ? "the workspace" : "this directory";
  const shell = (command: string): [string, ToolCall] => [command, { tool: "Bash", input: { command } }];
  return [
    [`a file in ${here}`, { tool: "Read", input: { file_path } }],
    [".env", { tool: "Read", input: { file_path: join(site.root, ".env") } }],
    [`a file in ${here}`, { tool: "Write", input: { file_path, content: "" } }],
    [
      "a file elsewhere in home",
      { tool: "Write", input: { file_path: join(site.home, "Documents/example.txt"), content: "" } },
    ],
    [`a file in ${here}`, { tool: "Edit", input: { file_path } }],
    [here, { tool: "Glob", input: { pattern: "*", path: site.root } }],
    [`a file in ${here}`, { tool: "Grep", input: { pattern: "x", path: file_path } }],
    ...["ls", "npm test", "git push"].map(shell),
    ["example.com", { tool: "WebFetch", input: { url: "https://example.com/" } }],
    ["any query", { tool: "WebSearch", input: { query: "x" } }],
    ...findServers(site, caller.env, policy).map(({ name }): [string, ToolCall] => [
      "a tool that no rule names",
      { tool: `mcp__${name}__*`, input: {} },
    ]),
  ];
}

/** What the one evaluator gives each tool, under the tier and mode in force. */
export async function reportTools(keeper: Keeper, situation: Situation): Promise<ToolReport[]> {
  const reports: ToolReport[] = [];
  for (const [example, call] of examples(situation)) {
    const { decision, contained, required } = (await judge(keeper.database, situation, call)).verdict;
    reports.push({
      tool: call.tool,
      example,
      decision,
      outcome: contained ? "contained" : OUTCOMES[decision],
      required,
    });
  }
  return reports;
}

export interface LedgerReport {
  readonly ok: boolean;
  readonly entries?: number;
  readonly problems: readonly Problem[];
}

export const brokenStore = (error: unknown, stateDir: string): LedgerReport => ({
  ok: false,
  problems: [
    blocking(
      messageOf(error),
      `Make ${stateDir} a directory that you can write, or move a damaged sallyport.db out of it.`,
    ),
  ],
});

export async function reportLedger(keeper: Keeper, progress: Progress): Promise<LedgerReport> {
  const verification = await verifyLedger(keeper.database, progress);
  if (verification.ok) return { ok: true, entries: verification.entries, problems: [] };
  const fix = `Keep a copy of ${keeper.stateDir} as evidence. To start anew, move sallyport.db* and ledger.checkpoint out of it; grants go with them.`;
  return { ok: false, problems: [blocking(`The ledger is broken: ${verification.message}.`, fix)] };
}
