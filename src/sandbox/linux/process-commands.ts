// Commands such as `kill` and `lsof`, which in the sandbox meet only the agent's processes.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { portsNamedBy } from "../../analysis/own-targets.js";
import type { Command } from "../../model/effect.js";
import type { Environment } from "../../model/site.js";
import type { Withheld } from "../../model/withheld.js";
import { textAt } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import { procText } from "../../platform/proc.js";
import { findSystemProgram, searchPath } from "../../platform/programs.js";
import { zoneOf } from "../../policy/places.js";
import type { Order } from "../order.js";
import { asking, usersProcess } from "../outsiders.js";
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

/** What a command that takes a name, such as `pkill`, would match outside. */
async function matching({ words: [program, ...args] }: Command, { env, script }: Order): Promise<number[]> {
  const pgrep = findSystemProgram("pgrep", env);
  const pattern = args.findLast((word) => !word.startsWith("-"));
  if (!pgrep || pattern === undefined) return [];
  const options =
    program === "killall" || program === "pidof"
      ? ["-x"]
      : args.filter((word) => /^-[fxial]+$|^--(?:full|exact)$/.test(word));
  const found = await promisify(execFile)(pgrep, [...options, "--", pattern], { timeout: PGREP_TIMEOUT_MS }).catch(
    () => undefined,
  );
  // The host's shell and Sallyport's own processes have the pattern in their command lines too. One that has ended has none.
  const isMessenger = (line: string): boolean =>
    line === "" ||
    line.includes(`${program} `) ||
    line.includes(script) ||
    /sandbox-helper\.js|wrapper\.(?:cjs|sh)/.test(line);
  return (found?.stdout.match(/^\d+/gm) ?? []).map(Number).filter((pid) => !isMessenger(procText(pid, "cmdline")));
}

const BY_NAME = /^(?:pkill|killall|pgrep|pidof)$/;

/** The words that are the numbers of processes. Undefined where the command does not choose them that way. */
function pidWordsOf({ words: [program, ...args] }: Command): string[] | undefined {
  if (program === "kill") return args;
  const named = args.flatMap((word, index) => {
    const follows = /^(?:-[a-zA-Z]*[pq]|--p?pid)$/.test(args[index - 1] ?? "") && !word.startsWith("-");
    const isBare = /^ps(?:tree)?$/.test(program ?? "") && /^\d+$/.test(word);
    return follows || isBare ? word : (/^(?:-[pq]|--p?pid=)([\d,]+)$/.exec(word)?.[1] ?? []);
  });
  return named.length > 0 ? named.flatMap((word) => word.split(",")) : undefined;
}

const listsAll = (command: Command): boolean =>
  !BY_NAME.test(command.words[0] ?? "") && !pidWordsOf(command) && portsNamedBy(command).length === 0;

async function usersTargets(command: Command, order: Order, contained: readonly number[]): Promise<number[]> {
  if (BY_NAME.test(command.words[0] ?? ""))
    return (await matching(command, order)).filter((pid) => !contained.includes(pid) && procText(pid, "comm") !== "");
  const own = contained.flatMap((pid) => numbersOf(pid).slice(1));
  const pidFiles = order.findings.flatMap(({ effect }) =>
    command.unknown && effect.kind === "read" ? effect.path : [],
  );
  const words = pidWordsOf(command)?.concat(pidFiles.map((path) => textAt(path)?.split("\n")[0]?.trim() ?? "")) ?? [];
  const named = words.filter((word) => /^\d+$/.test(word)).map(Number);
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
  const aiming = signalling.length > 0 ? signalling : processCommandsOf(order);
  const pids = (await Promise.all(aiming.map((command) => usersTargets(command, order, contained)))).flat();
  const processes = pids.slice(0, MAX_NAMED).map((pid) => ({
    ...usersProcess(pid, procText(pid, "comm").trim()),
    ...(signalling.length === 0 && asking(`ps -fp ${pid}`)),
  }));
  const ports = [...new Set(processCommandsOf(order).flatMap(portsNamedBy))].filter(isHeldByUser).map((port) => ({
    what: `the user's process on port ${port}`,
    ...asking(signalling.length > 0 ? `fuser -k ${port}/tcp` : `lsof -i :${port}`),
  }));
  const isListing = signalling.length === 0 && processCommandsOf(order).some(listsAll);
  return [
    ...processes,
    ...ports,
    ...(isListing ? [{ what: "the list of the user's processes", ...asking("ps aux") }] : []),
  ];
}
