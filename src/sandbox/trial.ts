import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { messageOf } from "../model/errors.js";
import type { Policy } from "../model/policy.js";
import type { Environment, Site } from "../model/site.js";
import { entryAt } from "../platform/files.js";
import { judge } from "../policy/judge.js";
import { carryOut } from "./carry-out.js";
import type { SandboxSupport } from "./support.js";

const TIMEOUT_MS = 30_000;

/** Starts the sandbox that code would get in this workspace, and runs nothing in it. It creates no state directory. */
export async function trySandbox(policy: Policy, real: Site, env: Environment): Promise<SandboxSupport> {
  const site = entryAt(real.stateDir) ? real : { ...real, stateDir: mkdtempSync(`${tmpdir()}/sallyport-`) };
  const findings = [judge(policy, site, { kind: "run", command: { words: [":"], stem: 1 } }, "own")];
  const terms = { policy, site, env, findings };
  try {
    const { exitCode, stderr } = await carryOut(
      { ...terms, entry: "", script: ":", cwd: site.root, confinement: { kind: "whole" } },
      env,
      { streams: "capture", timeoutMs: TIMEOUT_MS },
    );
    return exitCode === 0
      ? { available: true }
      : { available: false, advice: stderr.trim() || `It exited ${exitCode}.` };
  } catch (error) {
    return { available: false, advice: messageOf(error) };
  } finally {
    if (site !== real) rmSync(site.stateDir, { recursive: true, force: true, maxRetries: 3 });
  }
}
