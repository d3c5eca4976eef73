// Runs inside a host that has plugins in place of hook commands. It only carries calls to the hook command.
import { spawn } from "node:child_process";

export interface PluginSettings {
  /** A line of `sh` that ends in exit 2 for anything but leave to go on. */
  readonly command: string;
  readonly timeoutMs: number;
}

/** Resolves with what the hook printed. Rejects with its reason, which is how a plugin refuses. */
export function runHook({ command, timeoutMs }: PluginSettings, cwd: string, payload: object): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = spawn("/bin/sh", ["-c", command], { cwd });
    const printed = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text: string) => {
        printed[name] += text;
      });
    }
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      reject(new Error("Blocked by Sallyport: its hook did not answer in time."));
    }, timeoutMs);
    child.on("error", reject).on("close", (status) => {
      clearTimeout(timer);
      if (status === 0) resolve(printed.stdout);
      else reject(new Error(printed.stderr.trim() || "Blocked by Sallyport."));
    });
    // A hook that leaves early has said why on its own streams.
    child.stdin.on("error", () => undefined).end(JSON.stringify(payload));
  });
}
