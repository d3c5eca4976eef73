import { spawn } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { SallyportError } from "../../model/errors.js";
import type { Environment } from "../../model/site.js";
import { systemProgram } from "../../platform/programs.js";
import { exitCodeOf, pipeOf, textUntil } from "../child.js";
import { type Owner, rulesOtherUsers, startOwner } from "./isolation.js";

const LIFELINE_FD = 3;
/** Ids below this are the system's own on any machine. */
const LOWEST_PID = 1000;

/**
 * Far from the ids in use outside, and from those of the last space, so that an id from elsewhere is unlikely to
 * name a process here.
 */
function firstPid(): number {
  const span = Number(readFileSync("/proc/sys/kernel/pid_max", "latin1")) - LOWEST_PID;
  return LOWEST_PID + Math.floor((process.pid + span * (0.25 + Math.random() / 2)) % span);
}

/**
 * The process namespace that a repository's contained commands share, with the user and mount namespaces in which
 * their sandboxes are made. Its first process reads a pipe from the helper, so if the helper dies, the kernel ends
 * everything in it.
 */
export class ProcessSpace {
  /** Its first process, which adopts every orphan in it. */
  pid = 0;
  isAlive = true;
  readonly ready: Promise<void>;
  private readonly owner: Owner;

  constructor(private readonly env: Environment) {
    // Ignoring SIGCHLD has the kernel reap the orphans.
    const script = `echo $1 >/proc/sys/kernel/ns_last_pid; trap '' CHLD; exec <&${LIFELINE_FD}; echo >&0; exec -a init "$2"`;
    const command = [this.program("bash"), "--norc", "-c", script, "bash", String(firstPid()), this.program("cat")];
    const options = ["--uid", "0", "--gid", "0", "--cap-add", "ALL", "--unshare-pid", "--as-pid-1"];
    const mapAll = rulesOtherUsers() ? writeFileSync : undefined;
    this.owner = startOwner([this.program("bwrap")], [...options, ...command], "pipe", mapAll);
    this.owner.child.on("close", () => this.close());
    this.ready = this.start();
    this.ready.catch(() => this.close());
  }

  /** The command that runs a program as root in its user namespace, and among its mounts. */
  get entrance(): string[] {
    return [this.program("nsenter"), "-t", String(this.pid), "-U", "-m", "--preserve-credentials"];
  }

  program(name: string): string {
    return systemProgram(name, this.env);
  }

  /** Runs a system program there, with `fds` as its descriptors from 3 up. It throws with the program's complaint. */
  async run(name: string, args: readonly string[], input = "", fds: readonly number[] = []): Promise<void> {
    const [nsenter = "", ...options] = this.entrance;
    const child = spawn(nsenter, [...options, this.program(name), ...args], {
      env: {},
      stdio: ["pipe", "ignore", "pipe", ...fds],
    });
    pipeOf(child, 0).end(input);
    const [exitCode, complaint] = await Promise.all([exitCodeOf(child), textUntil(pipeOf(child, 2), "\0")]);
    if (exitCode !== 0) throw new SallyportError("sandbox-failed", complaint.trim());
  }

  close(): void {
    this.isAlive = false;
    pipeOf(this.owner.child, LIFELINE_FD).destroy();
  }

  private async start(): Promise<void> {
    const greeting = textUntil(pipeOf(this.owner.child, LIFELINE_FD), "\n");
    this.pid = await this.owner.pid;
    if ((await greeting) === "") throw new SallyportError("sandbox-failed", this.owner.complaint());
    if (!existsSync(`/proc/${this.pid}/task/${this.pid}/children`))
      throw new SallyportError(
        "sandbox-failed",
        "this kernel does not list a process's children (CONFIG_PROC_CHILDREN).",
      );
  }
}
