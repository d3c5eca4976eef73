import type { Decision } from "../../model/policy.js";
import { escapeGlob } from "../../policy/match-path.js";
import { translateClaudeRule } from "./claude-rule.js";
import { translateCommand } from "./command-pattern.js";
import { globsOfRegex } from "./regex-globs.js";
import { combined, omitted, restricts, type Translation, translated } from "./translation.js";

/** What a rule is about, for one of its tools. */
export interface GeminiTarget {
  readonly tool: string;
  readonly server?: string;
  readonly prefix?: string;
  readonly commandRegex?: string;
  readonly argsPattern?: string;
}

export const SHELL_TOOL = "run_shell_command";

/** Gemini CLI's tools under the names that calls are translated into. */
const TOOL_NAMES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    Bash: [SHELL_TOOL, "ShellTool"],
    Read: ["read_file", "read_many_files", "ReadFileTool"],
    Write: ["write_file", "WriteFileTool"],
    Edit: ["replace", "EditTool"],
    Glob: ["glob", "list_directory"],
    Grep: ["grep_search", "search_file_content"],
    WebFetch: ["web_fetch"],
    WebSearch: ["google_web_search"],
    Agent: ["invoke_agent"],
    Skill: ["activate_skill"],
  }).flatMap(([name, tools]) => tools.map((tool) => [tool, name] as const)),
);

/** The name of an MCP tool is `mcp_server_tool`, or in older policies `server__tool`. */
function nameOf({ tool, server }: GeminiTarget): string {
  if (server !== undefined) return `mcp__${server}__${tool}`;
  const [, owner, name = "*"] = /^mcp_([^_]+)(?:_(.+))?$/s.exec(tool) ?? /^(.+?)__(.+)$/s.exec(tool) ?? [];
  return owner === undefined ? (TOOL_NAMES.get(tool) ?? tool) : `mcp__${owner}__${name}`;
}

/** The expression is matched against JSON, from the command's start. A closing quote is what ends the command. */
function translateRegex(regex: string, decision: Decision, home: string): Translation {
  const { globs, isExact } = globsOfRegex(regex.replace(/\$$/, (end) => (restricts(decision) ? '"' : end)));
  if (!isExact && !restricts(decision)) return omitted("wider", "no rule says exactly what its expression does");
  const endsWord = regex.endsWith("\\b");
  const texts = globs.map((glob) => (glob.endsWith('"') ? glob.slice(0, -1) : `${glob}${endsWord ? " " : ""}*`));
  return combined(texts.map((text) => translateCommand(text, decision, home)));
}

/** Any path that an expression matches holds the longest of its literal pieces. */
function translatePathRegex(regex: string, action: "read_file" | "write_file"): Translation {
  const parts = globsOfRegex(regex.replace(/\$$/, '"')).globs.map((glob) => {
    const path = glob.replace(/^.*?(?:file_path|absolute_path|path)"[ *]*:[ *]*"?/s, "");
    const [piece = ""] = path.split("*").sort((a, b) => b.length - a.length);
    const name = piece.replace(/^"|"$/g, "");
    if (name === "" || name.includes('"')) return omitted("not-understood", "its expression is not about a path");
    const pattern = `/**${name[0] === "/" ? "" : "/*"}${escapeGlob(name)}${piece.endsWith('"') ? "" : "*"}`;
    return translated([{ action, pattern }], "its expression became a glob, which may match more");
  });
  return combined(parts);
}

export function translateGeminiTarget(target: GeminiTarget, decision: Decision, home: string): Translation {
  const { prefix, commandRegex, argsPattern } = target;
  const name = nameOf(target);
  const whole = (): Translation => translateClaudeRule(name, decision, { home, slash: "." });
  if (prefix !== undefined)
    return translateCommand(`${prefix.trim().replaceAll("*", restricts(decision) ? "*" : "\\*")} *`, decision, home);
  if (commandRegex !== undefined) return translateRegex(commandRegex, decision, home);
  if (argsPattern === undefined) return whole();

  const [, command] = /^(?:\\x00)?"command":(?:\\s\*)?"(.*)$/s.exec(argsPattern) ?? [];
  if (command !== undefined && (name === "Bash" || name === "*")) return translateRegex(command, decision, home);
  if (!restricts(decision)) return omitted("wider", "no rule says exactly what its expression does");
  if (name === "Bash") return translateRegex(`.*(?:${argsPattern})`, decision, home);
  if (name === "Write" || name === "Edit") return translatePathRegex(argsPattern, "write_file");
  if (name === "Read" || name === "Grep") return translatePathRegex(argsPattern, "read_file");
  if (name === "*")
    return combined(
      [SHELL_TOOL, "read_file", "write_file"].map((tool) =>
        translateGeminiTarget({ tool, argsPattern }, decision, home),
      ),
    );
  const all = whole();
  return all.kind === "scopes" ? { ...all, note: "it now holds whatever the arguments are" } : all;
}
