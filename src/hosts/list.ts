import { usage } from "../model/errors.js";
import { claudeCode } from "./claude-code/host.js";
import { codex } from "./codex/host.js";
import { copilot } from "./copilot/host.js";
import { cursor } from "./cursor/host.js";
import { geminiCli } from "./gemini-cli/host.js";
import type { Guest, Host } from "./host.js";
import { opencode } from "./opencode/host.js";
import { pi } from "./pi/host.js";
import { qwenCode } from "./qwen-code/host.js";
import { vscode } from "./vscode/host.js";

export const HOSTS: readonly Host[] = [claudeCode, codex, geminiCli, opencode, cursor, copilot, qwenCode, pi];

export const GUESTS: readonly Guest[] = [cursor, vscode];

export const HOST_NAMES: readonly string[] = HOSTS.map(({ name }) => name);

export const findHost = (text = ""): Host | undefined =>
  HOSTS.find(({ name, aliases = [] }) => [name, ...aliases].includes(text.toLowerCase()));

export function hostNamed(text: string | undefined): Host {
  const host = findHost(text);
  if (host) return host;
  const problem = text === undefined ? "No host is named" : `"${text}" is not a host`;
  throw usage(`${problem}. Use one of: ${HOST_NAMES.join(", ")}.`);
}
