import { stateDirOf } from "../analysis/site.js";
import type { AskRoute } from "../hosts/hook-options.js";
import { installHook, uninstallHook } from "../hosts/install/install.js";
import { installedHosts } from "../hosts/install/installers.js";
import type { Change } from "../hosts/install/settings-file.js";
import { HOST_NAMES, HOST_TITLES, type HostName, hostNamed } from "../hosts/names.js";
import { messageOf } from "../model/errors.js";
import { visible } from "../model/text.js";
import { print } from "./terminal.js";

export interface InitOptions {
  readonly ask?: AskRoute;
}

const SAID: Readonly<Record<Change, string>> = {
  created: "installed the hook in a new file,",
  added: "added the hook to",
  updated: "updated the hook in",
  removed: "removed the hook from",
  unchanged: "nothing changed, the hook is already installed in",
};

/** One host's trouble does not keep the others from their turn. Returns the exit code. */
async function forEachHost(hosts: readonly HostName[], work: (host: HostName) => Promise<void>): Promise<number> {
  let exitCode = 0;
  for (const host of new Set(hosts)) {
    await work(host).catch((error) => {
      process.stderr.write(`sallyport: ${HOST_TITLES[host]}: ${visible(messageOf(error))}\n`);
      exitCode = 1;
    });
  }
  return exitCode;
}

export async function init(names: readonly string[], { ask = "host" }: InitOptions): Promise<number> {
  const { env } = process;
  const stateDir = stateDirOf(env);
  const found = names.length > 0 ? names.map(hostNamed) : installedHosts(env);
  if (found.length === 0)
    await print("No agent was found on this machine, so the hook goes where Claude Code will look.");
  return forEachHost(found.length > 0 ? found : ["claude-code"], async (host) => {
    const { file, change } = await installHook(host, env, { stateDir, ask });
    await print(visible(`${HOST_TITLES[host]}: ${SAID[change]} ${file}`));
  });
}

export async function uninstall(names: readonly string[]): Promise<number> {
  const { env } = process;
  const stateDir = stateDirOf(env);
  let removed = false;
  const exitCode = await forEachHost(names.length > 0 ? names.map(hostNamed) : HOST_NAMES, async (host) => {
    const { file, change } = await uninstallHook(host, env, stateDir);
    if (change === "unchanged") return;
    removed = true;
    await print(visible(`${HOST_TITLES[host]}: ${SAID[change]} ${file}`));
  });
  if (removed) await print(visible(`Your policy and the ledger are still in ${stateDir}.`));
  else if (exitCode === 0) await print("The hook is not installed, so nothing changed.");
  return exitCode;
}
