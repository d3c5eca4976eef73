import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { JudgedCall } from "../../gate/judged-call.js";
import { textsAt } from "../../model/data.js";
import type { JsonObject } from "../../model/json.js";
import type { Environment } from "../../model/site.js";
import { searchPath } from "../../platform/programs.js";
import type { ShellTerms } from "../adapter.js";
import { type HostRule, matchesText, meetsTranslated, textsOf } from "../host-rules.js";
import type { Settings } from "../settings.js";
import { parseClaudeRule, translateClaudeRule } from "./rule.js";
import { deciding, isOn, userSettingsFile } from "./settings.js";

/** Claude Code holds a shell command against these tools' rules too, for the files that it can see in it. */
const FILE_TOOLS = new Set(["Read", "Edit"]);

function meetsRule(text: string, slash: string, tool: string, judged: JudgedCall): boolean {
  const rule = parseClaudeRule(text);
  if (!rule) return false;
  if (rule.tool === "Bash" || rule.tool === tool) {
    const pattern = (rule.specifier ?? "*").replace(/:\*$/, " *");
    if (textsOf(judged).some((command) => matchesText(pattern, command))) return true;
    // A rule for a whole pipeline would be translated into one for a command in it, which says more than was meant.
    if (rule.tool !== "Bash" || /[|;&]/.test(pattern)) return false;
  } else if (!FILE_TOOLS.has(rule.tool) || rule.specifier === undefined) return false;

  return meetsTranslated(judged, {
    translation: translateClaudeRule(text, "deny", { home: judged.site.home, slash }),
  });
}

/** The restrictions under `permissions`. Other hosts have taken the form over, and `respell` gives theirs as Claude Code's. */
export function permissionRules(
  all: readonly Settings[],
  env: Environment,
  tool: string,
  respell = (text: string): string => text,
): HostRule[] {
  return all.flatMap(({ file, data }) => {
    if (data.permissions === undefined) return [];
    const slash = file === userSettingsFile(env) ? dirname(file) : ".";
    return (["deny", "ask"] as const).flatMap((decision) =>
      textsAt(data, "permissions", decision).map((text) => ({
        decision,
        citation: `${text} (${file})`,
        meets: (judged: JudgedCall) => meetsRule(respell(text), slash, tool, judged),
      })),
    );
  });
}

export const readRules = (all: readonly Settings[], env: Environment): HostRule[] =>
  permissionRules(all, env, "Bash").filter(({ citation }) => citation.startsWith("Read("));

/** Without its tools, Claude Code's sandbox gives way silently and runs commands unconfined. */
function hasSandboxTools(env: Environment): boolean {
  const isInstalled = (name: string): boolean => searchPath(env).some((directory) => existsSync(join(directory, name)));
  return existsSync("/usr/bin/sandbox-exec") || (isInstalled("bwrap") && isInstalled("socat"));
}

export const usesOwnSandbox = (all: readonly Settings[], env: Environment): boolean =>
  isOn(all, "sandbox", "enabled") && hasSandboxTools(env);

/** Whether any word of the line could be a program that the settings let out of the sandbox. */
function mayBeExcluded(all: readonly Settings[], command: string): boolean {
  const words = command.split(/[\s;&|()`'"]+/);
  return all
    .flatMap(({ data }) => textsAt(data, "sandbox", "excludedCommands"))
    .map((pattern) => pattern.trim().split(/[\s:]/)[0] ?? "")
    .some((program) => words.some((word) => matchesText(program, word)));
}

/** The setting that turns its sandbox on may not have been loaded, or may not be meant for this system. */
const isInDoubt = (all: readonly Settings[], argv: readonly string[]): boolean =>
  argv.some((word) => word.startsWith("--setting-sources")) ||
  deciding(all, "sandbox", "enabledPlatforms") !== undefined;

/** How Claude Code would run a shell call. Our sandbox cannot start inside its own. */
export function shellTerms(
  all: readonly Settings[],
  env: Environment,
  tool: string,
  input: JsonObject,
  argv: readonly string[] = [],
): ShellTerms {
  if (!usesOwnSandbox(all, env))
    return { sandbox: "own", rules: permissionRules(all, env, tool), keepsDirectory: true };
  const leaves = input.dangerouslyDisableSandbox || isInDoubt(all, argv) || mayBeExcluded(all, String(input.command));
  return { sandbox: leaves ? "none" : "host" };
}
