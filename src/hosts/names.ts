import { usage } from "../model/errors.js";

export const HOST_NAMES = ["claude-code", "codex", "gemini-cli", "opencode", "cursor", "copilot"] as const;
export type HostName = (typeof HOST_NAMES)[number];

export const HOST_TITLES: Readonly<Record<HostName, string>> = {
  "claude-code": "Claude Code",
  codex: "Codex",
  "gemini-cli": "Gemini CLI",
  opencode: "opencode",
  cursor: "Cursor",
  copilot: "GitHub Copilot CLI",
};

const ALIASES: Readonly<Record<string, HostName>> = {
  claude: "claude-code",
  gemini: "gemini-cli",
  "copilot-cli": "copilot",
  "github-copilot": "copilot",
};

export function findHost(text = ""): HostName | undefined {
  const name = text.toLowerCase();
  return HOST_NAMES.find((host) => host === name || host === ALIASES[name]);
}

export function hostNamed(text: string | undefined): HostName {
  const host = findHost(text);
  if (host) return host;
  const problem = text === undefined ? "No host is named" : `"${text}" is not a host`;
  throw usage(`${problem}. Use one of: ${HOST_NAMES.join(", ")}.`);
}
