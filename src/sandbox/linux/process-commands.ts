// Commands such as `kill` and `lsof`, which in the sandbox meet only the agent's processes.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { portsNamedBy } from "../../analysis/own-targets.js";
import type { Command } from "../../model/effect.js";
import type { Environment } from "../../model/site.js";
import type { Withheld } from "../../model/withheld.js";
import { textAt } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import { findSystemProgram, searchPath } from "../../platform/programs.js";
import { zoneOf } from "../../policy/places.js";
import type { Order } from "../order.js";
import { asking, usersProcess } from "../outsiders.js";
import { procText } from "./family.js";
import { describe } from "./queries.js";
import type { Run } from "./run.js";

const MAX_NAMED = 3;
const PGREP_TIMEOUT_MS = 2000;

/** The commands of the line that act on processes. */
const processCommandsOf = ({ findings }: Order, how?: "signal" | "list"): Command[] =>
  findings.flatMap(({ effect }) =>
    effect.kind === "run" && effect.onProcesses && (how ?? effect.onProcesses) === effect.onProcesses
      ? effect.command
      : [],
  );

/** Unlike `ps`, these show nothing of a process's variables. */
const isOnlyThose = (order: Order): boolean =>
  processCommandsOf(order).filter(({ words }) => /^(?:lsof|fuser|ss|kill)$/.test(words[0] ?? "")).length ===
  order.findings.length;

/**
 * The command that listens on a port which the line names. Only from that command's own namespace can `lsof` tell
 * whose the port is, and a line that reads no file and runs no code gains nothing else there.
 */
export function serverMeantBy(order: Order, runs: readonly Run[]): Run | undefined {
  const named = isOnlyThose(order) ? processCommandsOf(order).flatMap(portsNamedBy) : [];
  if (named.length === 0) return undefined;
  return runs.find(
    (run) => run.namespace.profile.sharesServers && describe(run).ports.some((port) => named.includes(port)),
  );
}

/** No variable may make such a line run other code. */
export const environmentFor = (order: Order, env: Environment): Environment =>
  order.findings.length > 0 && isOnlyThose(order)
    ? {
        PATH: searchPath(env)
          .filter((directory) => zoneOf(order.site, directory) === "system" && !isWithin(directory, order.site.home))
          .join(":"),
        LANG: env.LANG,
      }
    : env;

/** Its numbers, from the outermost process namespace in. */
const numbersOf = (pid: number): number[] =>
  /^NSpid:(.*)/m.exec(procText(pid, "status"))?.[1]?.match(/\d+/g)?.map(Number) ?? [];

/** What `pkill` or `killall` would match outside. */
async function matching({ words: [program, ...args] }: Command, { env, script }: Order): Promise<number[]> {
  const pgrep = findSystemProgram("pgrep", env);
  const pattern = args.findLast((word) => !word.startsWith("-"));
  if (!pgrep || pattern === undefined) return [];
  const options = program === "killall" ? ["-x"] : args.filter((word) => /^-[fxi]+$|^--(?:full|exact)$/.test(word));
  const found = await promisify(execFile)(pgrep, [...options, "--", pattern], { timeout: PGREP_TIMEOUT_MS }).catch(
    () => undefined,
  );
  // The host's shell and Sallyport's own processes have the pattern in their command lines too.
  const isMessenger = (line: string): boolean =>
    line.includes(`${program} `) || line.includes(script) || /sandbox-helper\.js|wrapper\.cjs/.test(line);
  return (found?.stdout.match(/\d+/g) ?? []).map(Number).filter((pid) => !isMessenger(procText(pid, "cmdline")));
}

async function usersTargets(command: Command, order: Order, contained: readonly number[]): Promise<number[]> {
  const [program, ...args] = command.words;
  if (program === "pkill" || program === "killall")
    return (await matching(command, order)).filter((pid) => !contained.includes(pid) && procText(pid, "comm") !== "");
  const own = contained.flatMap((pid) => numbersOf(pid).slice(1));
  const pidFiles = order.findings.flatMap(({ effect }) =>
    command.unknown && effect.kind === "read" ? effect.path : [],
  );
  const words = [...args, ...pidFiles.map((path) => textAt(path)?.split("\n")[0]?.trim() ?? "")];
  const named = program === "kill" ? words.filter((word) => /^\d+$/.test(word)).map(Number) : [];
  return named.filter((pid) => !own.includes(pid) && !contained.includes(pid) && procText(pid, "comm") !== "");
}

/** What they are aimed at that is the user's. It looks beforehand, while the agent's own targets are still there. */
export async function outsidersOf(
  order: Order,
  runs: readonly Run[],
  isHeldByUser: (port: number) => boolean,
): Promise<Withheld[]> {
  if (processCommandsOf(order).length === 0) return [];
  const contained = runs.flatMap(({ family }) => family?.members() ?? []);
  const signalling = processCommandsOf(order, "signal");
  const pids = (await Promise.all(signalling.map((command) => usersTargets(command, order, contained)))).flat();
  const processes = pids.slice(0, MAX_NAMED).map((pid) => usersProcess(pid, procText(pid, "comm").trim()));
  const ports = [...new Set(processCommandsOf(order).flatMap(portsNamedBy))].filter(isHeldByUser).map((port) => ({
    what: `the user's process on port ${port}`,
    ...asking(signalling.length > 0 ? `fuser -k ${port}/tcp` : `lsof -i :${port}`),
  }));
  const isListing = signalling.length === 0 && processCommandsOf(order).some((each) => portsNamedBy(each).length === 0);
  return [
    ...processes,
    ...ports,
    ...(isListing ? [{ what: "the list of the user's processes", ...asking("ps aux") }] : []),
  ];
}
