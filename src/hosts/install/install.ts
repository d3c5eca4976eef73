import type { Environment } from "../../model/site.js";
import type { HookCommandOptions } from "../hook-command.js";
import type { HostName } from "../names.js";
import { INSTALLERS } from "./installers.js";
import { type Addition, addTo, type Change, removeFrom } from "./settings-file.js";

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

export async function uninstallHook(host: HostName, env: Environment, stateDir: string): Promise<Installation> {
  const file = INSTALLERS[host].file(env);
  return { file, change: await removeFrom(file, stateDir, hooksOf(host, { stateDir, ask: "host" })) };
}
