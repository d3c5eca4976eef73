import { join, resolve } from "node:path";
import { homeOf } from "../analysis/site.js";
import type { Environment } from "../model/site.js";
import type { HostName } from "./names.js";

/** The directory in which a host keeps the user's settings. */
export function configDirOf(host: HostName, env: Environment): string {
  const home = homeOf(env);
  switch (host) {
    case "claude-code":
      return resolve(env.CLAUDE_CONFIG_DIR || join(home, ".claude"));
    case "codex":
      return resolve(env.CODEX_HOME || join(home, ".codex"));
    case "gemini-cli":
      return resolve(env.GEMINI_CLI_HOME || home, ".gemini");
    case "opencode":
      return resolve(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode");
    case "cursor":
      return join(home, ".cursor");
    case "copilot":
      return resolve(env.COPILOT_HOME || join(home, ".copilot"));
  }
}
