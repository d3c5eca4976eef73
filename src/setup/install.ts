import { userConfigFile } from "../hosts/codex/config.js";
import { trustIn } from "../hosts/codex/trust.js";
import type { HookCommandOptions } from "../hosts/install/hook-command.js";
import { INSTALLERS } from "../hosts/install/installers.js";
import type { HostName } from "../hosts/names.js";
import type { Environment } from "../model/site.js";
import { type Addition, addTo, type Change, readExactly, removeFrom } from "./settings-file.js";

export interface Installation {
  readonly file: string;
  readonly change: Change;
}

function hooksOf(host: HostName, options: HookCommandOptions): Addition {
  const installer = INSTALLERS[host];
  return {
    ...installer,
    isPresent: (text) => installer.isCurrent(text, options),
    add: (text) => installer.add(text, options),
  };
}

/** Puts the hook in the user's settings for a host, in place of any older one. */
export async function installHook(
  host: HostName,
  env: Environment,
  options: HookCommandOptions,
): Promise<Installation> {
  const file = INSTALLERS[host].file(env);
  return { file, change: await addTo(file, options.stateDir, hooksOf(host, options)) };
}

/** Trusts the installed hooks in Codex, as a person does at its prompt. */
export async function trustInCodex(env: Environment, stateDir: string): Promise<Installation> {
  const hooksFile = INSTALLERS.codex.file(env);
  const hooks = INSTALLERS.codex.hooksIn(readExactly(hooksFile) ?? "").map((hook) => ({ ...hook, file: hooksFile }));
  const file = userConfigFile(env);
  return { file, change: await addTo(file, stateDir, trustIn(hooks)) };
}

/** Takes out only the lines that `trustInCodex` wrote, so a file that it never touched need not even be valid. */
export async function distrustInCodex(env: Environment, stateDir: string): Promise<Installation> {
  const file = userConfigFile(env);
  return { file, change: await removeFrom(file, stateDir, { ...trustIn([]), check: () => undefined }) };
}

export async function uninstallHook(host: HostName, env: Environment, stateDir: string): Promise<Installation> {
  const file = INSTALLERS[host].file(env);
  return { file, change: await removeFrom(file, stateDir, hooksOf(host, { stateDir, ask: "host" })) };
}
