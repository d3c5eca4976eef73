import { SallyportError } from "../../model/errors.js";
import { shellQuote } from "../../model/text.js";
import { systemProgram } from "../../platform/programs.js";
import type { Ending, Launch, Running } from "../backend.js";
import { CappedOutput } from "../capped-output.js";
import {
  DIRECTORY_FD,
  follow,
  followDirectory,
  pipeOutputs,
  relay,
  runScriptFrom,
  signalProcess,
  textUntil,
  withDirectoryReport,
} from "../child.js";
import { takeNotes } from "../notices.js";
import type { Order } from "../order.js";
import type { Parent, Shell } from "../parent.js";
import { askHelper, type HelperChannel, prepare } from "./connect.js";
import { firstProcessIn } from "./isolation.js";
import { type Entrance, helperDirectory } from "./protocol.js";

/** bubblewrap reports its first process here. */
const INFO_FD = 3;
/** Carries bubblewrap's command line, and then the script. */
const CONTROL_FD = 4;
/** A copy of the error output, from which a failure is explained. */
const COPY_FD = 5;
/** Carries bubblewrap's complaints, and the sign of life from inside. */
const GREETING_FD = 7;
const OTHER_FDS = [INFO_FD, CONTROL_FD, GREETING_FD, DIRECTORY_FD].map((fd) => `${fd}>&-`).join(" ");

const MAX_COPY_BYTES = 32 * 1024;
/** A file can vanish between the survey and its mount. */
const MAX_STARTS = 3;

interface Waiting {
  readonly shell: Shell;
  /** What comes on INFO_FD and on GREETING_FD. Both also settle if the shell ends before it is given its line. */
  readonly reported: Promise<string>;
  readonly greeted: Promise<string>;
}

interface Started {
  readonly shell: Shell;
  readonly channel: HelperChannel;
  readonly pid: number;
  readonly id: string;
}

/** Sends the error output through `tee`, and the other stream with it where their order could be told. */
function copyErrors({ env }: Order, parent: Parent): string {
  if (parent.isTerminal(2)) return ":";
  const copy = `>(exec >&${COPY_FD} 2>/dev/null ${COPY_FD}>&-; ${relay(env)})`;
  const tee = `exec >&2 ${OTHER_FDS}; exec ${shellQuote(systemProgram("tee", env))} ${copy} 2>/dev/null`;
  return `exec 2> >(${tee})${parent.isMerged ? " >&2" : ""}`;
}

/**
 * bubblewrap complains on its error output, and its own processes may keep their streams after the script. So the
 * script's travel as 10, 11 and 12, and are put back inside.
 */
function commandLine(order: Order, script: string, { command, files, setUp }: Entrance): string {
  const program = (name: string): string => systemProgram(name, order.env);
  const opened = Object.entries(files).map(([fd, path]) => `${fd}<${shellQuote(path)}`);
  const closed = ["10", "11", "12", ...Object.keys(files)].map((fd) => `${fd}<&-`).join(" ");
  const inside = `${setUp}; printf '\\0' >&2; exec ${CONTROL_FD}<&0 <&10 >&11 2>&12 ${closed}; ${runScriptFrom(CONTROL_FD, script)}`;
  const words = [...command, "--info-fd", String(INFO_FD), program("bash"), "--norc", "-c", inside, "bash"];
  const streams = `10<&0 11>&1 12>&2 <&${CONTROL_FD} >/dev/null 2>&${GREETING_FD} ${CONTROL_FD}<&- ${GREETING_FD}>&- ${COPY_FD}>&-`;
  return `exec ${words.map(shellQuote).join(" ")} ${streams} ${opened.join(" ")}`;
}

/** A shell that sets its outputs up, and then waits for the command line that starts bubblewrap. */
async function startShell(order: Order, { parent, streams, followsDirectory }: Launch): Promise<Waiting> {
  const outputs = streams
    ? pipeOutputs(order.env, `${OTHER_FDS} ${COPY_FD}>&-`, streams.isMerged)
    : copyErrors(order, parent);
  const shell = await parent.startShell({
    bash: systemProgram("bash", order.env),
    line: `${outputs}; IFS= read -r -d '' -u ${CONTROL_FD} line && eval "$line"`,
    cwd: "/",
    env: {},
    isDetached: true,
    hasInput: streams?.hasInput ?? true,
    reads: [CONTROL_FD],
    writes: [INFO_FD, GREETING_FD, ...(streams ? [1, 2] : [COPY_FD]), ...(followsDirectory ? [DIRECTORY_FD] : [])],
  });
  return { shell, reported: textUntil(shell.pipe(INFO_FD), "}"), greeted: textUntil(shell.pipe(GREETING_FD), "\0") };
}

async function dismiss({ shell }: Waiting): Promise<void> {
  shell.closePipes();
  await shell.exit;
}

/** A sandbox whose shell is waiting for its script, or bubblewrap's complaint. */
async function startOnce(order: Order, launch: Launch, script: string): Promise<Started | string> {
  let early: Promise<Waiting> | undefined;
  const shellStarted = (): Promise<Waiting> => (early ??= startShell(order, launch));
  // Should it fail, that is met again below.
  const meanwhile = (): void => void shellStarted().catch(() => undefined);
  const { channel, id, entrance } = await prepare(order, launch.env, meanwhile).catch(async (error) => {
    await early?.then(dismiss);
    throw error;
  });
  try {
    const waiting = await shellStarted();
    const { shell, reported, greeted } = waiting;
    shell.pipe(CONTROL_FD).write(`${commandLine(order, script, entrance)}\0`);
    const info = await reported;
    // Not before bubblewrap is mounting, since the kernel may keep the shell that it has just woken waiting for this core.
    launch.streams?.getReady();
    const greeting = await greeted;
    const pid = firstProcessIn(info) ?? 0;
    const isUp = pid > 1 && greeting.includes("\0");
    if (isUp) channel.send({ kind: "started", pid });
    const reply = isUp ? await channel.receive() : undefined;
    if (reply?.kind === "checked") return { shell, channel, pid, id };
    channel.close();
    await dismiss(waiting);
    return reply?.kind === "failed" ? reply.message : greeting.replace("\0", "").trim();
  } catch (error) {
    channel.close();
    await early?.then(dismiss);
    throw error;
  }
}

async function start(order: Order, launch: Launch, script: string): Promise<Started> {
  for (let attempt = 1; ; attempt++) {
    const started = await startOnce(order, launch, script);
    if (typeof started !== "string") return started;
    if (attempt === MAX_STARTS)
      throw new SallyportError("sandbox-failed", `The sandbox did not start, so nothing ran. ${started}`);
  }
}

/** A new helper tidies up after a killed one before it prepares anything. */
export async function tidyAnew(order: Order): Promise<string[]> {
  await prepare(order, {}).then(
    ({ channel }) => channel.close(),
    () => undefined,
  );
  return ["The sandbox's helper process was ended, and the command with it.", ...takeNotes(order.site)];
}

export async function startInBubblewrap(order: Order, launch: Launch): Promise<Running> {
  const script = launch.followsDirectory ? withDirectoryReport(order.script) : order.script;
  const { shell, channel, pid, id } = await start(order, launch, script);
  const release = (): void => {
    channel.close();
    shell.closePipes();
  };
  const seen = new CappedOutput(MAX_COPY_BYTES);
  const drain = launch.streams?.follow(shell) ?? follow(shell.pipe(COPY_FD), (chunk) => seen.add(chunk));
  const lastDirectory = launch.followsDirectory ? followDirectory(shell.pipe(DIRECTORY_FD)) : undefined;
  shell.pipe(CONTROL_FD).end(`${script}\0`);

  async function end(): Promise<Ending> {
    const exitCode = await shell.exit;
    const [directory] = await Promise.all([lastDirectory?.(), drain()]);
    channel.send({
      kind: "ended",
      exitCode,
      output: launch.streams?.lastErrors ?? seen.toString().slice(-MAX_COPY_BYTES),
    });
    const reply = await channel.receive();
    if (reply?.kind === "finished") return { exitCode, directory, notes: reply.notes, withheld: reply.withheld };
    const notes =
      reply?.kind === "failed" ? [`The sandbox could not tidy up: ${reply.message}.`] : await tidyAnew(order);
    return { exitCode, directory, notes };
  }
  function signal(name: NodeJS.Signals): void {
    signalProcess(-pid, name);
    // The helper knows what has left the process group.
    if (name === "SIGKILL") void askHelper(helperDirectory(order), { kind: "stop", id, graceMs: 0 });
  }
  return { signal, ending: end().finally(release) };
}
