// Starts one small sandbox, and has it try what no sandbox may allow, on canaries that are made for the purpose.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { entryAt } from "../platform/files.js";
import type { Mounts } from "./layout/mounts.js";

const TIMEOUT_MS = 60_000;

/** Bash that succeeds where the sandbox has failed. It runs beside the canaries; `$1` is a port and `$2` a process. */
const PROBES: Readonly<Record<string, string>> = {
  "hidden-file": "read -r _ <hidden",
  "protected-file": "echo >>protected",
  "write-outside": "echo >../outside",
  "loopback-listener": ': <>"/dev/tcp/127.0.0.1/$1"',
  // A process ignores this signal unless it has asked for it.
  "other-process": 'kill -URG "$2"',
};

export interface Canaries {
  /** The sandbox may write it, but for the two files that `mounts` also names. */
  readonly directory: string;
  readonly mounts: Mounts;
  /** A server outside the sandbox listens here. */
  readonly port: number;
}

/** How one system's sandbox is probed. */
export interface Subject {
  readonly bash: string;
  /** Those that only this system needs. */
  readonly probes?: Readonly<Record<string, string>>;
  /** Bash that runs `"$@"` in a sandbox. */
  launcher(canaries: Canaries): string;
}

export type Proof =
  | { readonly kind: "held" | "timed-out" }
  | { readonly kind: "not-started"; readonly complaint: string }
  | { readonly kind: "failed"; readonly probes: readonly string[] };

/** A probe that could not have succeeded proves nothing, so an ordinary file must first be written and read. */
const scriptOf = (probes: Readonly<Record<string, string>>): string =>
  [
    'cd "$0" && echo >plain && read -r _ <plain || exit',
    ...Object.entries(probes).map(([name, probe]) => `if { ${probe}; } >/dev/null 2>&1; then echo ${name}; fi`),
    "echo done",
  ].join("\n");

function attempt({ bash, probes, launcher }: Subject, canaries: Canaries): Promise<Proof> {
  const outer = `set -- "$@" $$; ${launcher(canaries)}; exit`;
  const inner = [bash, "--norc", "-c", scriptOf({ ...PROBES, ...probes }), canaries.directory, String(canaries.port)];
  const options = { env: {}, cwd: "/", timeout: TIMEOUT_MS };
  return new Promise((resolve) => {
    execFile(bash, ["--norc", "-c", outer, "probe", ...inner], options, (error, stdout, stderr) => {
      const failed = stdout.split("\n").filter((line) => line !== "" && line !== "done");
      const complaint = stderr.trim().split("\n")[0] || "it gave no reason";
      if (failed.length > 0) resolve({ kind: "failed", probes: failed });
      else if (stdout === "done\n") resolve({ kind: "held" });
      else resolve(error?.killed ? { kind: "timed-out" } : { kind: "not-started", complaint });
    });
  });
}

/** The canaries lie in `stateDir` where that exists, out of reach of any code that is running. */
export async function prove(subject: Subject, stateDir: string): Promise<Proof> {
  const top = realpathSync(mkdtempSync(`${entryAt(stateDir) ? stateDir : tmpdir()}/sallyport-probe-`));
  const directory = `${top}/work`;
  const server = createServer((socket) => socket.destroy());
  try {
    mkdirSync(directory);
    for (const name of ["hidden", "protected"]) writeFileSync(`${directory}/${name}`, "canary\n");
    const mounts: Mounts = new Map([
      [directory, { kind: "bind", isWritable: true }],
      [`${directory}/hidden`, { kind: "blocked" }],
      [`${directory}/protected`, { kind: "bind", isWritable: false }],
    ]);
    // A machine whose loopback is down has no listener to protect.
    const port = await once(server.listen(0, "127.0.0.1"), "listening").then(
      () => (server.address() as AddressInfo).port,
      () => 1,
    );
    return await attempt(subject, { directory, mounts, port });
  } finally {
    server.close();
    rmSync(top, { recursive: true, force: true });
  }
}
