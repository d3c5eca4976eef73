import { existsSync, readFileSync, readlinkSync, statSync, writeFileSync } from "node:fs";
import type { Environment } from "../model/site.js";
import { findInstalled, findSystemProgram, searchPath } from "../platform/programs.js";

export type SandboxSupport = { readonly available: true } | { readonly available: false; readonly advice: string };

const PROBE_TIMEOUT_MS = 10_000;

/** Starts a sandbox as a real run does: one process owns a network namespace, and a second joins it. */
const PROBE = `
"$1" --unshare-user --unshare-net --die-with-parent --dev-bind / / "$BASH" -c 'printf "%s\\n%200000s" $$ "" 2>&-' | {
  read -r holder && "$2" -t "$holder" -U -n --preserve-credentials "$1" --unshare-user --unshare-pid --unshare-ipc \\
    --cap-drop ALL --ro-bind / / --proc /proc --dev /dev "$BASH" -c 'echo contained'
}`;

const unavailable = (advice: string): SandboxSupport => ({ available: false, advice });

/** Whether a sandbox really starts here. Success is remembered in `stateDir`, which is never created for it. */
export function sandboxSupport(stateDir: string, env: Environment): SandboxSupport {
  if (process.platform === "darwin") return remembered(stateDir, "seatbelt", probeSeatbelt);
  if (process.platform !== "linux") return unavailable("The sandbox needs Linux or macOS. On Windows, use WSL 2.");
  const bwrap = findInstalled("bwrap", searchPath(env));
  if (bwrap === undefined) {
    return unavailable("Install bubblewrap (apt-get install bubblewrap, or dnf install bubblewrap) to get a sandbox.");
  }
  const nsenter = findSystemProgram("nsenter", env);
  const bash = findSystemProgram("bash", env);
  if (nsenter === undefined || bash === undefined) {
    return unavailable("Install bash and util-linux (for nsenter), which the bubblewrap sandbox needs.");
  }
  return remembered(stateDir, circumstances(bwrap), () => probeBubblewrap(bash, bwrap, nsenter));
}

/** What the answer depends on. It differs inside another sandbox, after a reboot and after an upgrade. */
function circumstances(bwrap: string): string {
  if (!existsSync("/proc/self/ns/user")) return "no procfs";
  return [
    bwrap,
    statSync(bwrap).ctimeMs,
    readlinkSync("/proc/self/ns/user"),
    readlinkSync("/proc/self/ns/mnt"),
    statSync("/proc/1", { throwIfNoEntry: false })?.ctimeMs,
    readFileSync("/proc/self/status", "latin1").match(/^(?:Uid|NoNewPrivs|Seccomp\w*):.*/gm),
  ].join(" ");
}

function remembered(stateDir: string, key: string, probe: () => SandboxSupport): SandboxSupport {
  const file = `${stateDir}/sandbox-works`;
  if (existsSync(file) && readFileSync(file, "latin1") === key) return { available: true };
  const support = probe();
  try {
    if (support.available) writeFileSync(file, key, { encoding: "latin1", mode: 0o600 });
  } catch {
    // With no state directory to write, the next call probes again.
  }
  return support;
}

/** Undefined where the program printed "contained"; otherwise its complaint. */
function failureOf(program: string, args: readonly string[]): string | undefined {
  // Loaded only now: the hook has no time for it when the answer is remembered.
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const result = spawnSync(program, args, { env: {}, cwd: "/", encoding: "utf8", timeout: PROBE_TIMEOUT_MS });
  if (result.stdout === "contained\n") return undefined;
  return result.error?.message ?? (result.stderr.trim().split("\n")[0] || "it gave no reason");
}

function probeBubblewrap(bash: string, bwrap: string, nsenter: string): SandboxSupport {
  const failure = failureOf(bash, ["--norc", "-c", PROBE, "probe", bwrap, nsenter]);
  if (failure === undefined) return { available: true };
  return unavailable(
    `bubblewrap cannot start a sandbox here (${failure}). It needs unprivileged user namespaces, which containers, ` +
      "other sandboxes and Ubuntu's AppArmor settings may withhold: see docs/sandbox.md.",
  );
}

function probeSeatbelt(): SandboxSupport {
  const failure = failureOf("/usr/bin/sandbox-exec", ["-p", "(version 1)(allow default)", "/bin/echo", "contained"]);
  if (failure === undefined) return { available: true };
  return unavailable(`Seatbelt cannot start a sandbox here (${failure}). It does not start inside another sandbox.`);
}
