import type { Decision, Scope } from "../../model/policy.js";
import { translateCommand } from "../rules/command-pattern.js";
import { translatePath } from "../rules/path-pattern.js";
import { type Anchors, omitted, restricts, type Translation, translated } from "../rules/translation.js";

export interface ClaudeRule {
  readonly tool: string;
  /** What stands in the parentheses. Absent where the rule is about the whole tool. */
  readonly specifier?: string;
}

const FILE_ACTIONS: ReadonlyMap<string, "read_file" | "write_file"> = new Map([
  ...["Read", "NotebookRead", "Grep", "Glob", "LS"].map((tool) => [tool, "read_file"] as const),
  ...["Edit", "MultiEdit", "Write", "NotebookEdit"].map((tool) => [tool, "write_file"] as const),
]);

/** A restriction on one of these tools as a whole is one on what the tool does. */
const WHOLE_TOOLS: ReadonlyMap<string, Scope> = new Map<string, Scope>([
  ["Read", { action: "read_file", pattern: "/**" }],
  ["Edit", { action: "write_file", pattern: "/**" }],
  ["Write", { action: "write_file", pattern: "/**" }],
  ["WebFetch", { action: "read_url", pattern: "*" }],
]);

const EVERYTHING: readonly Scope[] = (["command", "mcp", "tool"] as const).map((action) => ({ action, pattern: "*" }));
const BASH_FIELD = /^(?:run_in_background|dangerouslyDisableSandbox|timeout|description)\s*:(?!\*$)/;

const toolScope = (pattern: string): Scope => ({ action: "tool", pattern });

/** Splits at the first `(` and the last `)`, since those inside may or may not be escaped. */
export function parseClaudeRule(text: string): ClaudeRule | undefined {
  const [, tool, inside = ""] = /^([\w.*-]+)\s*(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  if (tool === undefined) return undefined;
  const specifier = inside.replace(/\\([()\\])/g, "$1").trim();
  return specifier === "" || specifier === "*" ? { tool } : { tool, specifier };
}

function translateBash(specifier: string, decision: Decision, home: string): Translation {
  if (BASH_FIELD.test(specifier)) return omitted("not-understood", "it is about a field of the call, not its command");
  const [, prefix, gap] = /^(.*?)\s*:(\s*)\*$/s.exec(specifier) ?? [];
  if (prefix === undefined) return translateCommand(specifier, decision, home);
  if (!restricts(decision)) {
    if (gap !== "") return omitted("debris", "with a space after the colon it never matched");
    if (/(?<!\\)\*/.test(prefix)) return omitted("wider", 'a star before ":*" is no wildcard to Claude Code');
    return prefix === "" ? omitted("debris", "it names no command") : translateCommand(`${prefix} *`, decision, home);
  }
  // In `dd if=:*` and `curl https://example.com/:*` the prefix ends inside a word.
  const glued = prefix === "" || /(?:=|:\/\/\S*)$/.test(prefix);
  return translateCommand(glued ? `${prefix}*` : `${prefix} *`, decision, home);
}

function translateFetch(specifier: string, decision: Decision): Translation {
  const domain = /^domain:\s*(.+)$/s.exec(specifier)?.[1];
  if (!restricts(decision)) {
    if (domain === "*") return omitted("wider", "a rule would open every host to commands too");
    if (domain === undefined) return omitted("not-understood", "it names no domain");
    return translated([{ action: "read_url", pattern: domain }]);
  }
  const host = (domain ?? specifier).replace(/^[a-z*]+:\/\/|\/.*$/gis, "");
  // A policy's wildcard stands only for the leading labels.
  return translated([{ action: "read_url", pattern: host.replace(/^.*\*[^.]*/s, "*") }]);
}

function translateMcp({ tool, specifier }: ClaudeRule, decision: Decision): Translation {
  const [, server = "", name = "*"] = /^mcp__(.*?)(?:__(.+))?$/s.exec(tool) ?? [];
  if (server === "") return omitted("not-understood", "it names no server");
  if (!restricts(decision) && (specifier !== undefined || server.includes("*")))
    return omitted("wider", "Claude Code does not honour such an allow");
  return translated([{ action: "mcp", pattern: `${server}/${name}` }]);
}

function translateTool({ tool, specifier }: ClaudeRule, decision: Decision): Translation {
  const names = tool === "Task" || tool === "Agent" ? ["Agent", "Task"] : [tool];
  const isNamed = names.length > 1 || tool === "Skill";
  if (!restricts(decision)) {
    if (isNamed) return omitted("needless", "what a skill or a subagent does is judged by itself");
    if (specifier !== undefined || tool.includes("*") || tool === "PowerShell")
      return omitted("wider", "a rule would allow more of the tool");
    return translated([toolScope(tool)]);
  }
  if (tool === "*") return translated([...EVERYTHING, ...WHOLE_TOOLS.values()]);
  if (specifier === undefined) return translated(names.map(toolScope));
  if (!isNamed || /^(?:model|isolation|run_in_background):/.test(specifier))
    return translated(names.map(toolScope), "it now holds for the whole tool");
  return translated([toolScope(`${names[0]}:${specifier.replace(/[ :]\*$/, "*")}`)]);
}

/** Translates one entry of `permissions.allow`, `.ask` or `.deny`. It loads no parser, so a hook can afford it. */
export function translateClaudeRule(text: string, decision: Decision, anchors: Anchors): Translation {
  const rule = parseClaudeRule(text);
  if (!rule) return omitted("not-understood", "it is not of the form Tool or Tool(specifier)");
  const { tool, specifier } = rule;
  const meant = ["Bash", "WebFetch", ...FILE_ACTIONS.keys()].find((name) => name.toLowerCase() === tool.toLowerCase());
  if (meant !== undefined && meant !== tool) {
    if (!restricts(decision)) return omitted("debris", `it never matched, since the tool is spelt ${meant}`);
    return translateClaudeRule(text.replace(tool, meant), decision, anchors);
  }
  if (tool === "Bash") return translateBash(specifier ?? "*", decision, anchors.home);
  if (tool.startsWith("mcp__")) return translateMcp(rule, decision);
  const action = FILE_ACTIONS.get(tool);
  if (specifier === undefined) {
    const whole = WHOLE_TOOLS.get(tool);
    if (whole && restricts(decision)) return translated([whole], "it now holds for commands too");
    if (!restricts(decision) && (whole || action))
      return omitted("wider", "a rule for the whole tool would hold for commands too, everywhere");
    return translateTool(rule, decision);
  }
  if (tool === "WebFetch") return translateFetch(specifier, decision);
  if (!action) return translateTool(rule, decision);
  if (!restricts(decision) && !WHOLE_TOOLS.has(tool) && tool !== "MultiEdit")
    return omitted("wider", `a rule would allow more than ${tool} does`);
  return translatePath(action, specifier, decision, anchors);
}
