import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { SallyportError } from "../model/errors.js";
import { systemProgram } from "../platform/programs.js";
import type { Ending, Launch, Running } from "./backend.js";
import {
  DIRECTORY_FD,
  exitCodeOf,
  followDirectory,
  isTerminal,
  pipeOf,
  pipeOutputs,
  runScriptFrom,
  signalProcess,
  stdioFor,
  withDirectoryReport,
  zshFor,
} from "./child.js";
import type { Order } from "./order.js";

const SCRIPT_FD = 3;
const LIFELINE_FD = 4;
const OTHER_FDS = `${SCRIPT_FD}<&- ${DIRECTORY_FD}>&-`;

/** Runs `stop` if this process dies before the script does. */
const watchdog = (stop: string): string =>
  `( (trap '' INT TERM HUP QUIT USR2; read -r <&${LIFELINE_FD} || ${stop}) >/dev/null 2>&1 ${OTHER_FDS} & ); ` +
  `exec ${LIFELINE_FD}<&-`;

/** A terminal sends these to the whole foreground group by itself. */
const FROM_TERMINAL: readonly NodeJS.Signals[] = ["SIGINT", "SIGQUIT", "SIGWINCH"];

/** Runs the script under plain bash, in a process group of its own unless it has a terminal to keep. */
export async function startUnconfined(order: Order, launch: Launch): Promise<Running & { readonly pid: number }> {
  const { streams, followsDirectory } = launch;
  if (!existsSync(order.cwd)) throw new SallyportError("not-found", `The directory ${order.cwd} does not exist.`);
  const script = followsDirectory ? withDirectoryReport(order.script) : order.script;
  const isDetached = streams?.hasInput === false || ![0, 2].some(isTerminal);
  const steps = [
    // On a terminal, the process group is also the caller's.
    watchdog(isDetached ? "kill -KILL 0" : "kill -TERM $$"),
    streams ? pipeOutputs(order.env, OTHER_FDS, streams) : ":",
    runScriptFrom(SCRIPT_FD, script, zshFor(order)),
  ];
  const child = spawn(systemProgram("bash", order.env), ["--norc", "-c", steps.join("; "), "bash"], {
    cwd: order.cwd,
    env: launch.env,
    detached: isDetached,
    stdio: [...stdioFor(streams), "pipe", "pipe", null, null, null, null, followsDirectory ? "pipe" : null],
  });
  const exit = exitCodeOf(child);
  const { pid } = child;
  if (pid === undefined) throw await exit.catch((error) => error);
  pipeOf(child, SCRIPT_FD).end(`${script}\0`).resume();
  const lifeline = pipeOf(child, LIFELINE_FD).resume();
  const drain = streams?.follow(child);
  const lastDirectory = followsDirectory ? followDirectory(child) : undefined;

  async function end(): Promise<Ending> {
    const exitCode = await exit;
    lifeline.end("\n");
    await drain?.();
    return { exitCode, directory: await lastDirectory?.(), notes: [] };
  }
  function signal(name: NodeJS.Signals): void {
    if (isDetached && pid !== undefined) signalProcess(-pid, name);
    else if (!FROM_TERMINAL.includes(name)) child.kill(name);
  }
  return { pid, signal, ending: end() };
}
