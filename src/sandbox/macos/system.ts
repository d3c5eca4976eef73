import { execFile } from "node:child_process";

/** The system's programs that the macOS sandbox starts. No directory on `PATH` is ever searched for them. */
export interface System {
  readonly sandboxExec: string;
  readonly netstat: string;
  readonly ps: string;
  readonly pgrep: string;
  readonly lsof: string;
  /** How the paths of terminals begin. */
  readonly terminals: string;
}

export const MACOS: System = {
  sandboxExec: "/usr/bin/sandbox-exec",
  netstat: "/usr/sbin/netstat",
  ps: "/bin/ps",
  pgrep: "/usr/bin/pgrep",
  lsof: "/usr/sbin/lsof",
  terminals: "/dev/ttys",
};

const TIMEOUT_MS = 10_000;

/** What one of them prints, whatever its exit code. */
export const printedBy = (program: string, args: readonly string[]): Promise<string> =>
  new Promise((resolve) => {
    const options = { env: {}, cwd: "/", maxBuffer: 2 ** 28, timeout: TIMEOUT_MS };
    execFile(program, args, options, (_, stdout) => resolve(stdout));
  });
