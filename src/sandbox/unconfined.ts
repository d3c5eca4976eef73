import { existsSync } from "node:fs";
import { SallyportError } from "../model/errors.js";
import { systemProgram } from "../platform/programs.js";
import type { Ending, Launch, Running } from "./backend.js";
import {
  DIRECTORY_FD,
  followDirectory,
  pipeOutputs,
  runScriptFrom,
  signalProcess,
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
  const { parent, streams, followsDirectory } = launch;
  if (!existsSync(order.cwd)) throw new SallyportError("not-found", `The directory ${order.cwd} does not exist.`);
  const script = followsDirectory ? withDirectoryReport(order.script) : order.script;
  const isDetached = streams?.hasInput === false || ![0, 2].some((fd) => parent.isTerminal(fd));
  const steps = [
    // On a terminal, the process group is also the caller's.
    watchdog(isDetached ? "kill -KILL 0" : "kill -TERM $$"),
    streams ? pipeOutputs(order.env, OTHER_FDS, streams.isMerged) : ":",
    runScriptFrom(SCRIPT_FD, script, zshFor(order)),
  ];
  const shell = await parent.startShell({
    bash: systemProgram("bash", order.env),
    line: steps.join("; "),
    cwd: order.cwd,
    env: launch.env,
    isDetached,
    hasInput: streams?.hasInput ?? true,
    reads: [SCRIPT_FD, LIFELINE_FD],
    writes: [...(streams ? [1, 2] : []), ...(followsDirectory ? [DIRECTORY_FD] : [])],
  });
  const { pid } = shell;
  shell.pipe(SCRIPT_FD).end(`${script}\0`);
  const drain = streams?.follow(shell);
  const lastDirectory = followsDirectory ? followDirectory(shell.pipe(DIRECTORY_FD)) : undefined;
  let hasEnded = false;

  async function end(): Promise<Ending> {
    const exitCode = await shell.exit;
    hasEnded = true;
    shell.pipe(LIFELINE_FD).end("\n");
    await drain?.();
    return { exitCode, directory: await lastDirectory?.(), notes: [] };
  }
  function signal(name: NodeJS.Signals): void {
    if (isDetached) signalProcess(-pid, name);
    else if (!hasEnded && !FROM_TERMINAL.includes(name)) signalProcess(pid, name);
  }
  return { pid, signal, ending: end() };
}
