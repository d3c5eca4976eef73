import { parse } from "smol-toml";
import { asObject, type JsonObject } from "../../model/json.js";
import type { Decision, Scope } from "../../model/policy.js";
import { combined, type ForeignRule, omitted, restricts, type Translation, withNote } from "../rules/translation.js";
import { type GeminiTarget, SHELL_TOOL, translateGeminiTarget } from "./rule.js";

const DECISIONS: ReadonlyMap<unknown, Decision> = new Map([
  ["allow", "allow"],
  ["ask_user", "ask"],
  ["deny", "deny"],
]);
const SUBJECTS = ["mcpName", "toolName", "commandPrefix", "commandRegex", "argsPattern"];
/** Any other key may narrow a rule, as `subagent`, `interactive` and `toolAnnotations` do. */
const UNCONDITIONAL = [
  ...SUBJECTS,
  ...["decision", "priority", "name", "description", "denyMessage", "deny_message", "modes"],
  ...["allowRedirection", "allow_redirection", "allowCommandSubstitution"],
];

const textsOf = (value: unknown): string[] => (value === undefined ? [] : [value].flat().map(String));

function targetsOf(rule: JsonObject): GeminiTarget[] {
  const [server] = textsOf(rule.mcpName);
  const [commandRegex] = textsOf(rule.commandRegex);
  const [argsPattern] = textsOf(rule.argsPattern);
  if (rule.commandPrefix !== undefined)
    return textsOf(rule.commandPrefix).map((prefix) => ({ tool: SHELL_TOOL, prefix }));
  return textsOf(rule.toolName ?? "*").map((tool) => ({ tool, server, commandRegex, argsPattern }));
}

/** A rule about a command that also names another tool or a second pattern needs all of them to match. */
function furtherSubjects(rule: JsonObject): string[] {
  if (rule.commandPrefix === undefined && rule.commandRegex === undefined) return [];
  const isShell = textsOf(rule.toolName).every((tool) => tool === SHELL_TOOL);
  const given = SUBJECTS.filter((key) => key in rule && !(key === "toolName" && isShell));
  return given.filter((key) => key !== ("commandPrefix" in rule ? "commandPrefix" : "commandRegex"));
}

function translate(rule: JsonObject, decision: Decision, home: string): Translation {
  const modes = textsOf(rule.modes);
  const conditions = [
    ...Object.keys(rule).filter((key) => !UNCONDITIONAL.includes(key)),
    ...furtherSubjects(rule),
    ...(modes.length > 0 && !modes.includes("default") ? ["modes"] : []),
  ].join(" and ");
  if (conditions !== "" && !restricts(decision)) return omitted("wider", `a rule cannot depend on ${conditions}`);
  if (modes.join() === "plan") return omitted("needless", "it is for plan mode, which stays Gemini CLI's own");
  const result = combined(targetsOf(rule).map((target) => translateGeminiTarget(target, decision, home)));
  return conditions === "" ? result : withNote(result, `it no longer depends on ${conditions}`);
}

const scopesOf = ({ translation }: ForeignRule): readonly Scope[] =>
  translation.kind === "scopes" ? translation.scopes : [];

const subjectOf = ({ pattern }: Scope): string => pattern.split(/[ /]/, 1)[0] ?? "";

/** In Gemini CLI the highest priority wins, and here the strictest. So a milder rule that won becomes an exception. */
function withExceptions(rule: ForeignRule, winners: readonly ForeignRule[]): ForeignRule {
  const isMilder = (other: ForeignRule): boolean =>
    other.decision === "allow" || (other.decision === "ask" && rule.decision === "deny");
  const isExact = ({ translation }: ForeignRule): boolean => translation.kind === "scopes" && !translation.note;
  const except = winners
    .filter((other) => isMilder(other) && isExact(other))
    .flatMap(scopesOf)
    .filter((hole) =>
      scopesOf(rule).some((scope) => scope.action === hole.action && ["*", subjectOf(hole)].includes(subjectOf(scope))),
    );
  return restricts(rule.decision) && except.length > 0 ? { ...rule, except } : rule;
}

/** Reads a Gemini CLI policy file. Throws where it is not TOML. */
export function readGeminiPolicy(source: string, home: string): ForeignRule[] {
  const ranked = [parse(source).rule ?? []].flat().map((entry) => {
    const fields = asObject(entry);
    const decision = DECISIONS.get(String(fields.decision).toLowerCase());
    const reason = fields.denyMessage ?? fields.deny_message;
    const rule: ForeignRule = {
      // A decision that cannot be read may be a refusal, so it is reported among those.
      decision: decision ?? "deny",
      text: SUBJECTS.flatMap((key) => (key in fields ? [`${key}: ${textsOf(fields[key]).join(", ")}`] : [])).join("; "),
      translation: decision
        ? translate(fields, decision, home)
        : omitted("not-understood", "its decision is not allow, ask_user or deny"),
      ...(typeof reason === "string" && { reason }),
    };
    return { rule, priority: Number(fields.priority ?? 0) };
  });
  return ranked.map(({ rule, priority }) =>
    withExceptions(
      rule,
      ranked.filter((other) => other.priority > priority).map((other) => other.rule),
    ),
  );
}

/** Reads the lists in a parsed `settings.json`, whose entries are `tool` or `run_shell_command(prefix)`. */
export function readGeminiSettings(settings: unknown, home: string): ForeignRule[] {
  const { tools, excludeTools, allowedTools } = asObject(settings);
  const { exclude, allowed, confirmationRequired } = asObject(tools);
  const lists = { deny: [exclude, excludeTools], ask: [confirmationRequired], allow: [allowed, allowedTools] };
  return (["deny", "ask", "allow"] as const).flatMap((decision) =>
    lists[decision].flatMap(textsOf).map((text) => {
      const [, tool = text, prefix] = /^(run_shell_command|ShellTool)\((.*)\)$/s.exec(text.trim()) ?? [];
      return { decision, text, translation: translateGeminiTarget({ tool, prefix }, decision, home) };
    }),
  );
}
