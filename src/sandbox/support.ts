import { existsSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { release } from "node:os";
import { messageOf } from "../model/errors.js";
import type { Environment } from "../model/site.js";
import { replaceFile, textAt } from "../platform/files.js";
import { BUILD, VERSION } from "../platform/install.js";
import { findInstalled, findSystemProgram, searchPath } from "../platform/programs.js";
import type { Subject } from "./probes.js";

export type SandboxSupport = { readonly available: true } | { readonly available: false; readonly advice: string };

/** One system's sandbox. It is loaded only for the probes: the hook has no time for it when the answer is remembered. */
type Loader = () => Promise<{ subject: Subject; unstarted(complaint: string): string }>;

const unavailable = (advice: string): SandboxSupport => ({ available: false, advice });

/** Whether a sandbox starts here and holds. Success is remembered in `stateDir`, which is never created for it. */
export async function sandboxSupport(stateDir: string, env: Environment): Promise<SandboxSupport> {
  if (process.platform === "darwin") {
    return remembered(stateDir, "seatbelt", async () => ({
      subject: (await import("./macos/probe.js")).seatbeltSubject(),
      unstarted: (why) => `Seatbelt cannot start a sandbox here (${why}). It does not start inside another sandbox.`,
    }));
  }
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
  return remembered(stateDir, circumstances(bwrap), async () => {
    const { bubblewrapSubject, namespaceFix } = await import("./linux/probe.js");
    return {
      subject: bubblewrapSubject(bash, bwrap, nsenter),
      unstarted: (why) =>
        `bubblewrap cannot start a sandbox here (${why}). It needs unprivileged user namespaces. ${namespaceFix(bwrap)}`,
    };
  });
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

/** Only success is kept, so whatever else happens, the next call probes again. */
async function remembered(stateDir: string, system: string, load: Loader): Promise<SandboxSupport> {
  const [file, key] = [`${stateDir}/sandbox-works`, `${BUILD} ${release()} ${system}`];
  if (textAt(file) === key) return { available: true };
  const support = await probe(stateDir, load).catch((error) =>
    unavailable(`The sandbox could not be probed: ${messageOf(error)}`),
  );
  try {
    if (support.available) replaceFile(file, key);
  } catch {
    // There is no state directory to write.
  }
  return support;
}

async function probe(stateDir: string, load: Loader): Promise<SandboxSupport> {
  const [{ prove }, { subject, unstarted }] = await Promise.all([import("./probes.js"), load()]);
  const proof = await prove(subject, stateDir);
  switch (proof.kind) {
    case "held":
      return { available: true };
    case "timed-out":
      return unavailable("The sandbox did not start within a minute. The next call tries again.");
    case "not-started":
      return unavailable(unstarted(proof.complaint));
    case "failed":
      return unavailable(
        `The sandbox starts here and does not hold, so it is not used. Please report this: failed probes: ` +
          `${proof.probes.join(", ")}; sallyport ${VERSION} (${BUILD}); ${process.platform} ${release()} ${process.arch}`,
      );
  }
}
