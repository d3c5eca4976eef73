import { existsSync } from "node:fs";
import { join } from "node:path";
import { isExecutable } from "../../discovery/programs.js";
import type { JsonObject } from "../../model/json.js";
import type { Environment } from "../../model/site.js";
import { searchPath } from "../../platform/programs.js";
import { HOST_NAMES, type HostName } from "../names.js";
import { opencodeInstaller } from "../opencode/installer.js";
import { configDirOf } from "../places.js";
import { type HookTable, tableInstaller } from "./hook-table.js";
import type { Installer } from "./installer.js";

const inConfigDir = (host: HostName, name: string): Pick<HookTable, "host" | "file"> => ({
  host,
  file: (env) => join(configDirOf(host, env), name),
});

const group = (event: string, hook: JsonObject): JsonObject => ({
  ...(!/Start|Agent/.test(event) && { matcher: "*" }),
  hooks: [{ type: "command", ...hook }],
});

const blockingGroup: HookTable["item"] = ({ event, command, timeoutSeconds, guards }) =>
  group(event, { command, timeout: timeoutSeconds, ...(guards && { onFailure: "block" }) });

export const INSTALLERS: Readonly<Record<HostName, Installer>> = {
  "claude-code": tableInstaller({
    ...inConfigDir("claude-code", "settings.json"),
    programs: ["claude"],
    guards: ["PreToolUse", "PreSkillShellCommand"],
    notices: ["PostToolUse", "PostToolUseFailure", "SessionStart"],
    item: blockingGroup,
    tolerates: "byte order mark",
  }),
  codex: tableInstaller({
    ...inConfigDir("codex", "hooks.json"),
    programs: ["codex"],
    guards: ["PreToolUse"],
    notices: ["PermissionRequest", "PostToolUse", "SessionStart"],
    item: blockingGroup,
  }),
  "gemini-cli": tableInstaller({
    ...inConfigDir("gemini-cli", "settings.json"),
    programs: ["gemini"],
    guards: ["BeforeTool"],
    notices: ["AfterTool", "BeforeAgent", "SessionStart"],
    item: ({ event, command, timeoutSeconds }) =>
      group(event, { name: "sallyport", command, timeout: timeoutSeconds * 1000 }),
    tolerates: "comments",
  }),
  opencode: opencodeInstaller,
  cursor: tableInstaller({
    ...inConfigDir("cursor", "hooks.json"),
    programs: ["cursor-agent", "cursor"],
    guards: ["preToolUse"],
    notices: ["sessionStart"],
    item: ({ command, timeoutSeconds, guards }) => ({
      command,
      timeout: timeoutSeconds,
      ...(guards && { failClosed: true }),
    }),
    header: { version: 1 },
  }),
  copilot: tableInstaller({
    ...inConfigDir("copilot", "hooks/sallyport.json"),
    programs: ["copilot"],
    guards: ["preToolUse"],
    notices: ["postToolUse", "postToolUseFailure", "sessionStart"],
    item: ({ command, timeoutSeconds }) => ({ type: "command", bash: command, timeoutSec: timeoutSeconds }),
    header: { version: 1 },
  }),
};

/** Their adapters follow documentation alone. */
export const isUntested = (host: HostName): boolean => host === "cursor" || host === "copilot";

/** The hosts that have a settings directory here, or a program on `PATH`; with none, Claude Code. None is run. */
export function installedHosts(env: Environment): HostName[] {
  const isOnPath = (program: string): boolean =>
    searchPath(env).some((directory) => isExecutable(join(directory, program)));
  const found = HOST_NAMES.filter(
    (host) => existsSync(configDirOf(host, env)) || INSTALLERS[host].programs.some(isOnPath),
  );
  return found.length > 0 ? found : ["claude-code"];
}
