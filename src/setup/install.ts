import { existsSync } from "node:fs";
import { join } from "node:path";
import { isExecutable } from "../discovery/programs.js";
import type { Host } from "../hosts/host.js";
import type { HookCommandOptions } from "../hosts/install/hook-command.js";
import type { Addition } from "../hosts/install/installer.js";
import { HOSTS } from "../hosts/list.js";
import type { Environment } from "../model/site.js";
import { searchPath } from "../platform/programs.js";
import { addTo, type Change, readExactly, removeFrom } from "./settings-file.js";
import { keepSpare } from "./spare.js";

export interface Installation {
  readonly file: string;
  readonly change: Change;
}

function hooksOf({ installer }: Host, options: HookCommandOptions): Addition {
  return {
    ...installer,
    isPresent: (text) => installer.isCurrent(text, options),
    add: (text) => installer.add(text, options),
  };
}

/** Puts the hook in the user's settings for a host, in place of any older one. */
export async function installHook(host: Host, env: Environment, options: HookCommandOptions): Promise<Installation> {
  const file = host.installer.file(env);
  const { stateDir } = options;
  keepSpare(stateDir);
  const change = await addTo(file, stateDir, hooksOf(host, options));
  if (host.companion) await addTo(host.companion.file(env), stateDir, host.companion.addition(stateDir));
  return { file, change };
}

/** Trusts the installed hooks, as a person does at the host's prompt. Undefined for a host that needs no trust. */
export async function trustHook(
  { installer, trust }: Host,
  env: Environment,
  stateDir: string,
): Promise<Installation | undefined> {
  if (!trust) return undefined;
  const hooksFile = installer.file(env);
  const hooks = installer.hooksIn(readExactly(hooksFile) ?? "").map((hook) => ({ ...hook, file: hooksFile }));
  const file = trust.file(env);
  return { file, change: await addTo(file, stateDir, trust.addition(hooks)) };
}

/** Takes out only the lines that `trustHook` wrote, so a file that it never touched need not even be valid. */
export async function distrustHook(
  { trust }: Host,
  env: Environment,
  stateDir: string,
): Promise<Installation | undefined> {
  if (!trust) return undefined;
  const file = trust.file(env);
  return { file, change: await removeFrom(file, stateDir, { ...trust.addition([]), check: () => undefined }) };
}

export async function uninstallHook(host: Host, env: Environment, stateDir: string): Promise<Installation> {
  const file = host.installer.file(env);
  if (host.companion) await removeFrom(host.companion.file(env), stateDir, host.companion.addition(stateDir));
  return { file, change: await removeFrom(file, stateDir, hooksOf(host, { stateDir, ask: "host" })) };
}

/** The hosts that have a settings directory here, or a program on `PATH`; with none, the first. None is run. */
export function installedHosts(env: Environment): readonly Host[] {
  const isOnPath = (program: string): boolean =>
    searchPath(env).some((directory) => isExecutable(join(directory, program)));
  const found = HOSTS.filter((host) => existsSync(host.configDir(env)) || host.programs.some(isOnPath));
  return found.length > 0 ? found : HOSTS.slice(0, 1);
}
