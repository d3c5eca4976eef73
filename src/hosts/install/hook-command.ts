import { existsSync } from "node:fs";
import { shellQuote } from "../../model/text.js";
import { builtFile } from "../../platform/install.js";
import { nodeVersionDir } from "../../platform/node-versions.js";
import { isWithin } from "../../platform/paths.js";

/** Where a question goes: to the host's own prompt if it has one, or to the inbox while the hook waits. */
export const ASK_ROUTES = ["host", "inbox"] as const;
export type AskRoute = (typeof ASK_ROUTES)[number];

/** How long the hook may take. The host is told to wait longer, so that a refusal comes first. hook-client.sh has these too. */
export const DEADLINE_SECONDS: Readonly<Record<AskRoute, number>> = { host: 15, inbox: 300 };

export interface HookCommandOptions {
  readonly stateDir: string;
  readonly ask: AskRoute;
  /** False installs the cold hook alone, with no resident process. */
  readonly resident?: boolean;
}

/** Most hosts run the call when a hook crashes or is missing. They all stop for exit 2 with a reason. */
const FAIL_CLOSED = "|| { echo 'Blocked by Sallyport' >&2; exit 2; }";

/** A project's settings reach the hook's environment, where they could load code or choose another policy. */
const pinnedEnvironment = (stateDir: string): string =>
  `LC_ALL=C NODE_OPTIONS= NODE_EXTRA_CA_CERTS= SALLYPORT_HOME=${shellQuote(stateDir)}`;

/** Where a resident process tells its port and secrets. It ends once the file is gone. */
export const residentFile = (stateDir: string): string => `${stateDir}/resident`;

/** Holds what must outlast an upgrade of Node: launch.sh, and a copy of a package that the upgrade would remove. */
export const spareDir = (stateDir: string): string => `${stateDir}/spare`;

/** The script that starts a cleared command where a host cannot be given the wrapper itself. */
export const runnerFile = (stateDir: string): string => `${stateDir}/run`;

export const findBash = (): string | undefined =>
  ["/bin/bash", "/usr/bin/bash", "/run/current-system/sw/bin/bash"].find((path) => existsSync(path));

/** Whether the package is installed inside the directory of a version of Node. */
export function goesWithNode(): boolean {
  const version = nodeVersionDir(process.execPath);
  return version !== undefined && isWithin(builtFile(""), version);
}

/** What stands before Node's path. With -p, bash reads no start-up file and imports no function from the environment. */
function starter({ stateDir, resident = true }: HookCommandOptions): string[] {
  const bash = findBash();
  const version = nodeVersionDir(process.execPath);
  if (bash === undefined) return [];
  if (version !== undefined)
    return [bash, "-p", `${spareDir(stateDir)}/launch.sh`, version, resident ? "resident" : "cold"];
  return [bash, "-p", builtFile("hook-client.sh"), ...(resident ? [] : ["--cold"])];
}

/** The line of `sh` that a host runs. A `guard` stands before a tool call; a `notice` must never block anything. */
export function hookCommand(host: string, use: "guard" | "notice", options: HookCommandOptions): string {
  const { stateDir, ask } = options;
  const flags = ask === "host" ? [] : ["--ask", ask];
  const words = [...starter(options), process.execPath, builtFile("sallyport.cjs"), "hook", host, ...flags];
  return `${pinnedEnvironment(stateDir)} ${words.map(shellQuote).join(" ")} ${use === "guard" ? FAIL_CLOSED : "|| true"}`;
}

const HOOK_CALL = /(?:^|[\s/'"])sallyport(?:\.[cm]?js|\.sh|@[\w.-]+)?['"]?\s+hook\s+[a-z]/;

/** Whether a command in a host's settings calls Sallyport's hook: from any version, wherever it was installed. */
export const isHookCommand = (command: string): boolean => HOOK_CALL.test(command);
