import type { Decision } from "../../model/policy.js";
import { escapeGlob } from "../../policy/match-path.js";
import { translateClaudeRule } from "../claude-code/rule.js";
import { translateCommand } from "../rules/command-pattern.js";
import { combined, omitted, restricts, type Translation, translated, withNote } from "../rules/translation.js";
import { globsOfRegex } from "./regex-globs.js";
import { TOOLS } from "./tools.js";

/** What a rule is about, for one of its tools. */
export interface GeminiTarget {
  readonly tool: string;
  readonly server?: string;
  readonly prefix?: string;
  readonly commandRegex?: string;
  readonly argsPattern?: string;
}

export const SHELL_TOOL = "run_shell_command";

/** Stands for a final `\b` while an expression is spelt out. No command holds it. */
const BOUNDARY = "\0";

/** The tools that `TOOLS` lacks, and the class names of older settings, under the names that their calls get. */
const OTHER_NAMES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    Bash: ["ShellTool"],
    Read: ["read_many_files", "ReadFileTool"],
    Write: ["WriteFileTool"],
    Edit: ["EditTool"],
    WebFetch: ["web_fetch"],
  }).flatMap(([name, tools]) => tools.map((tool) => [tool, name] as const)),
);

/** An MCP tool is `mcp_server_tool`, or in older policies `server__tool`. Any underscore may end the server's name. */
function namesOf({ tool, server }: GeminiTarget): string[] {
  if (server !== undefined) return [`mcp__${server}__${tool}`];
  const words = /^mcp_([^_].*)$/s.exec(tool)?.[1]?.split("_");
  if (words) {
    const ends = words.length === 1 ? [1] : [...words.keys()].slice(1);
    return ends.map((end) => `mcp__${words.slice(0, end).join("_")}__${words.slice(end).join("_") || "*"}`);
  }
  return [/^.+__./s.test(tool) ? `mcp__${tool}` : (TOOLS.get(tool)?.[0] ?? OTHER_NAMES.get(tool) ?? tool)];
}

/** What may follow a word boundary: `mkfs\b` also matches `mkfs.ext4`. No program's name holds `/` or `=`. */
const afterBoundary = (glob: string): string[] => [...(glob.includes(" ") ? " -./:=" : " -.:")];

/** The expression is matched against JSON, from the command's start. A closing quote is what ends the command. */
function translateRegex(regex: string, decision: Decision, home: string): Translation {
  const { globs, isExact } = globsOfRegex(
    restricts(decision) ? regex.replace(/\$$/, '"').replace(/\\b$/, BOUNDARY) : regex,
  );
  if (!isExact && !restricts(decision)) return omitted("wider", "no rule says exactly what its expression does");
  const texts = globs.flatMap((glob) => {
    const start = glob.slice(0, -1);
    if (glob.endsWith('"')) return [start];
    if (!glob.endsWith(BOUNDARY)) return [`${glob}*`];
    return /\w$/.test(start) ? afterBoundary(start).map((next) => `${start}${next}*`) : [`${start}*`];
  });
  const all = combined(texts.map((text) => translateCommand(text, decision, home)));
  return isExact ? all : withNote(all, "its expression became wildcards, which may match more");
}

/** Any path that an expression matches holds the longest of its literal pieces. */
function translatePathRegex(regex: string, action: "read_file" | "write_file"): Translation {
  const parts = globsOfRegex(regex.replace(/\$$/, '"')).globs.map((glob) => {
    const path = glob.replace(/^.*?(?:file_path|absolute_path|path)"[ *]*:[ *]*"?/s, "");
    const [piece = ""] = path.split("*").sort((a, b) => b.length - a.length);
    const name = piece.replace(/^"|"$/g, "");
    if (name === "" || name.includes('"')) return omitted("not-understood", "its expression is not about a path");
    const pattern = `/**${name[0] === "/" ? "" : "/*"}${escapeGlob(name)}${piece.endsWith('"') ? "" : "*"}`;
    const reach =
      path === glob ? "and is held against the path alone, not what is written or sought" : "which may match more";
    return translated([{ action, pattern }], `its expression became a glob, ${reach}`);
  });
  return combined(parts);
}

export function translateGeminiTarget(target: GeminiTarget, decision: Decision, home: string): Translation {
  const { prefix, commandRegex, argsPattern } = target;
  const names = namesOf(target).slice(0, restricts(decision) ? undefined : 1);
  const [name] = names;
  const whole = (): Translation =>
    combined(names.map((each) => translateClaudeRule(each, decision, { home, slash: "." })));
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
  if (name !== "*") return withNote(whole(), "it now holds whatever the arguments are");
  return combined([
    ...[SHELL_TOOL, "read_file", "write_file"].map((tool) =>
      translateGeminiTarget({ tool, argsPattern }, decision, home),
    ),
    omitted("not-understood", "a rule cannot look into the arguments of tools other than the shell and the file tools"),
  ]);
}
