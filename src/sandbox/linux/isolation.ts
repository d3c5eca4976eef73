// The user namespaces of a repository's sandboxes. The outer one owns their mounts and their process ids, and the
// helper is root in it. Commands run in inner ones, where they have no power over either.
import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { SallyportError } from "../../model/errors.js";
import type { Site } from "../../model/site.js";
import { entryAt } from "../../platform/files.js";
import { pipeOf, textUntil } from "../child.js";

/** Where root works in another user's checkout, as it often does in a container, it keeps its leave to use files. */
export type UserKind = "separate" | "root";

export const userKindFor = ({ root }: Site): UserKind =>
  process.getuid?.() === 0 && (entryAt(root)?.uid ?? 0) !== 0 ? "root" : "separate";

export const capabilityOptions = (kind: UserKind): string[] => [
  ...["--cap-drop", "ALL"],
  ...(kind === "root" ? ["--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER"] : []),
];

/**
 * Without a session of its own, contained code could signal the host's process group and type into its terminal.
 * The host name's namespace also tells which command a process came from.
 */
export const ISOLATION = ["--unshare-ipc", "--unshare-uts", "--new-session"];

/** Whether this process is a root that has other users below it. */
export const rulesOtherUsers = (): boolean =>
  process.getuid?.() === 0 && !/^\s*\d+\s+\d+\s+1\s*$/.test(readFileSync("/proc/self/uid_map", "latin1"));

/** Writes one of a new user namespace's maps. */
export type MapWriter = (file: string, text: string) => unknown;

const INFO_FD = 4;
const MAPPED_FD = 5;

export interface Owner {
  readonly child: ChildProcess;
  /** The process inside the new namespaces. */
  readonly pid: Promise<number>;
  /** The first thing that it printed on its error output. */
  complaint(): string;
}

/**
 * Starts the process that keeps a new user namespace alive. `bwrap` is the command up to bubblewrap's options, and
 * `rest` is those with the program. With `mapAll`, every user keeps their id there.
 */
export function startOwner(
  [program = "", ...bwrap]: readonly string[],
  rest: readonly string[],
  fourth: "ipc" | "pipe",
  mapAll?: MapWriter,
): Owner {
  const waiting = mapAll ? ["--userns-block-fd", String(MAPPED_FD)] : [];
  const options = ["--unshare-user", "--info-fd", String(INFO_FD), ...waiting, "--dev-bind", "/", "/"];
  const stdio: StdioOptions = ["ignore", "ignore", "pipe", fourth, "pipe", mapAll ? "pipe" : "ignore"];
  const child = spawn(program, [...bwrap, ...options, ...rest], { cwd: "/", env: {}, stdio });
  let complaint = "";
  child.on("error", ({ message }) => {
    complaint ||= message;
  });
  const said = textUntil(pipeOf(child, 2), "\n").then((text) => {
    complaint ||= text.trim();
  });
  async function start(): Promise<number> {
    const pid = firstProcessIn(await textUntil(pipeOf(child, INFO_FD), "}"));
    if (pid === undefined) throw await said.then(() => new SallyportError("sandbox-failed", complaint));
    if (!mapAll) return pid;
    for (const name of ["uid_map", "gid_map"]) {
      const own = readFileSync(`/proc/self/${name}`, "latin1");
      await mapAll(`/proc/${pid}/${name}`, own.replace(/^ *(\d+) +\d+ +/gm, "$1 $1 "));
    }
    pipeOf(child, MAPPED_FD).end("\n");
    return pid;
  }
  const pid = start();
  pid.catch(() => child.kill("SIGKILL"));
  return { child, pid, complaint: () => complaint };
}

/** From what bubblewrap writes to its `--info-fd`. */
export const firstProcessIn = (info: string): number | undefined =>
  Number(/"child-pid": (\d+)/.exec(info)?.[1]) || undefined;
