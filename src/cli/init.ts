import { rmSync } from "node:fs";
import { locateSite, stateDirOf } from "../analysis/site.js";
import { discoverTools } from "../discovery/discover.js";
import { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import type { Host } from "../hosts/host.js";
import { type AskRoute, residentFile, spareDir } from "../hosts/install/hook-command.js";
import { HOSTS, hostNamed } from "../hosts/list.js";
import { messageOf } from "../model/errors.js";
import type { Site } from "../model/site.js";
import { visible } from "../model/text.js";
import { builtFile } from "../platform/install.js";
import { setReviewer } from "../policy/load/edit.js";
import { readPolicyFile, userPolicyFile } from "../policy/load/files.js";
import { listServers } from "../sandbox/servers.js";
import { examine } from "../setup/doctor/hosts.js";
import { placeOf } from "../setup/doctor/report.js";
import { reportLines } from "../setup/import/report.js";
import { runImport } from "../setup/import/run.js";
import { findRuleFiles, type RuleFile, readRuleFile } from "../setup/import/sources.js";
import { distrustHook, installedHosts, installHook, trustHook, uninstallHook } from "../setup/install.js";
import type { Change } from "../setup/settings-file.js";
import { confirm } from "./confirm.js";
import { problemLines } from "./doctor.js";
import { offerNeeds } from "./needs.js";
import { callerOf } from "./options.js";
import { print } from "./terminal.js";

export interface InitOptions {
  readonly ask?: AskRoute;
  readonly trust?: boolean;
  readonly resident?: boolean;
}

const SAID: Readonly<Record<Change, string>> = {
  created: "installed the hook in a new file,",
  added: "added the hook to",
  updated: "updated the hook in",
  removed: "removed the hook from",
  unchanged: "nothing changed, the hook is already installed in",
};

/** One host's trouble does not keep the others from their turn. Returns the exit code. */
async function forEachHost(hosts: readonly Host[], work: (host: Host) => Promise<void>): Promise<number> {
  let exitCode = 0;
  for (const host of new Set(hosts)) {
    await work(host).catch((error) => {
      process.stderr.write(`sallyport: ${host.title}: ${visible(messageOf(error))}\n`);
      exitCode = 1;
    });
  }
  return exitCode;
}

const tell = (host: Host, what: string, file: string): Promise<void> =>
  print(visible(`${host.title}: ${what} ${file}`));

/** Installs one host's hook, and says what would still keep it from running. */
async function setUp(host: Host, caller: Caller, { ask = "host", trust, resident }: InitOptions): Promise<void> {
  const { env } = caller;
  const stateDir = stateDirOf(env);
  const { file, change } = await installHook(host, env, { stateDir, ask, resident });
  await tell(host, SAID[change], file);
  if (host.companion)
    await tell(host, "a rule lets Sallyport's sandbox take the place of its own, in", host.companion.file(env));
  const trusted = trust && (await trustHook(host, env, stateDir));
  if (trusted && trusted.change !== "unchanged") await tell(host, "trusted the hook in", trusted.file);
  if (host.untested) await print("  This host is untested: its hook was written from its documentation.");
  const { problems } = await examine(host, placeOf(caller));
  if (problems.some(({ severity }) => severity === "inactive")) await print("  It is INACTIVE until this is mended.");
  for (const line of problemLines(problems)) await print(line);
}

async function discover(caller: Caller): Promise<void> {
  const keeper = await Keeper.open(stateDirOf(caller.env));
  try {
    const tools = await discoverTools(keeper.database, await keeper.situation(caller));
    const count = (kind: string): number => tools.filter((tool) => tool.kind === kind).length;
    await print(`Found ${count("program")} programs and ${count("mcp")} MCP servers: see \`sallyport tools\`.`);
  } finally {
    await keeper.close();
  }
}

const isOnTerminal = (): boolean => process.stdin.isTTY && process.stdout.isTTY;

function holdsRules(file: RuleFile, site: Site): boolean {
  try {
    return readRuleFile(file, site).rules.length > 0;
  } catch {
    // The import itself says what is wrong with it.
    return true;
  }
}

/** Nothing is imported unasked: another agent's allow list may be wider than the person remembers. */
async function offerImport({ env, startDir }: Caller): Promise<void> {
  const site = locateSite(startDir, env, stateDirOf(env));
  const files = findRuleFiles(site, env, startDir).filter((file) => holdsRules(file, site));
  if (files.length === 0) return;
  await print(
    ["Your agents have rule lists of their own:", ...files.map(({ file }) => `  ${visible(file)}`)].join("\n"),
  );
  if (isOnTerminal() && (await confirm("Import them into Sallyport's policy?"))) {
    await print(reportLines(await runImport(files, site, {})).join("\n"));
  } else {
    await print("`sallyport import` turns them into a policy; with --dry-run it only shows what it would do.");
  }
}

/** Asked once: either answer is saved. */
async function offerReviewer({ env }: Caller, hosts: readonly Host[]): Promise<void> {
  const reviewers = hosts.flatMap(({ title, reviewer }) => (reviewer ? [`${title}'s ${reviewer}`] : []));
  const file = userPolicyFile(stateDirOf(env));
  if (reviewers.length === 0 || (await readPolicyFile(file, stateDirOf(env)))?.layer.reviewer) return;
  const offer = `leave ordinary fetches and service changes to ${reviewers.join(" or ")}, when that is on`;
  if (!isOnTerminal()) return print(visible(`To ${offer}, put \`reviewer: host\` in ${file}.`));
  const agreed = await confirm(`Do you want to ${offer}? Destructive changes and secrets still come to you.`);
  await setReviewer(file, agreed ? "host" : "person");
}

export async function init(names: readonly string[], options: InitOptions): Promise<number> {
  const caller = callerOf({}, "init");
  const hosts = names.length > 0 ? names.map(hostNamed) : installedHosts(caller.env);
  const exitCode = await forEachHost(hosts, (host) => setUp(host, caller, options));
  // The hooks are in place whatever becomes of the rest.
  for (const step of [discover, offerImport, offerNeeds, offerReviewer]) {
    await step(caller, hosts).catch((error) => process.stderr.write(`sallyport: ${visible(messageOf(error))}\n`));
  }
  if (builtFile("").includes("/_npx/")) {
    await print(
      "This copy is in npx's cache. Once that is cleared every call is blocked, so install the package and run init again.",
    );
  }
  if (exitCode === 0) await print("Restart any agent that is running. `sallyport doctor` shows what is enforced.");
  return exitCode;
}

export async function uninstall(names: readonly string[]): Promise<number> {
  const { env } = process;
  const stateDir = stateDirOf(env);
  let removed = false;
  const exitCode = await forEachHost(names.length > 0 ? names.map(hostNamed) : HOSTS, async (host) => {
    const { file, change } = await uninstallHook(host, env, stateDir);
    if (change === "unchanged") return;
    removed = true;
    await tell(host, SAID[change], file);
    const trust = await distrustHook(host, env, stateDir);
    if (trust?.change === "removed") await tell(host, "removed the hook's trust from", trust.file);
  });
  // The resident process ends once its file is gone, and any hook that is left starts another.
  if (removed) rmSync(residentFile(stateDir), { force: true });
  if (names.length === 0 && exitCode === 0) rmSync(spareDir(stateDir), { recursive: true, force: true });
  if (removed)
    await print(visible(`Restart any agent that is running. Your policy and the ledger are still in ${stateDir}.`));
  else if (exitCode === 0) await print("The hook is not installed, so nothing changed.");
  const servers = names.length === 0 ? await listServers(stateDir) : [];
  if (servers.length > 0)
    await print(
      "Contained commands are still running. `sallyport servers --all` lists them, and `sallyport servers stop --all` ends them.",
    );
  return exitCode;
}
