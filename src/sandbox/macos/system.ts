/** The system's programs that the macOS sandbox starts. No directory on `PATH` is ever searched for them. */
export interface System {
  readonly sandboxExec: string;
  readonly netstat: string;
}

export const MACOS: System = { sandboxExec: "/usr/bin/sandbox-exec", netstat: "/usr/sbin/netstat" };
