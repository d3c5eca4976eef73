import { spawnSync } from "node:child_process";
import { PROBE_FIELD } from "../../hook/answer.js";
import { EXIT_BLOCK, FAILURE, refuse } from "../../hook/refusal.js";
import type { Host } from "../../hosts/host.js";
import { blocking, inactive, type Place, type PlacedHook, type Problem, warning } from "../../hosts/inspection.js";
import type { Decision } from "../../model/policy.js";
import { abridge } from "../../model/text.js";

const TIMEOUT_MS = 30_000;

/** Both are only judged. The floor denies the first under every policy. */
export const PROBES = { forbidden: "rm -rf /", harmless: "pwd" } as const;

interface ProbeResult {
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

function send(host: Host, hook: PlacedHook, command: string, { env, startDir }: Place): ProbeResult {
  const payload = { ...host.inspection.probe(command, startDir), [PROBE_FIELD]: true };
  const { status, stdout, stderr, error } = spawnSync("/bin/sh", ["-c", hook.command], {
    cwd: startDir,
    env: { ...env, SALLYPORT_NO_RESIDENT: "1", CLAUDE_PROJECT_DIR: startDir, GEMINI_PROJECT_DIR: startDir },
    input: JSON.stringify(payload),
    encoding: "utf8",
    timeout: TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  return { status, stdout: stdout ?? "", stderr: stderr || (error?.message ?? "") };
}

/** The gate's own refusal, in this host's form. A broken install also exits 2, but cannot say this. */
function isRefusal(host: Host, { status, stdout, stderr }: ProbeResult): boolean {
  const reason = /^Sallyport refused .*/m.exec(stderr)?.[0];
  return status === EXIT_BLOCK && reason !== undefined && stdout === refuse(host, reason).stdout;
}

function diagnose(host: Host, { file }: PlacedHook, { status, stderr }: ProbeResult): Problem {
  const lines = stderr.split("\n").filter((line) => line.trim() !== "");
  const failure = lines.find((line) => line.startsWith(FAILURE));
  if (failure) {
    return blocking(`The hook stops every call:${failure.slice(FAILURE.length)}`, "Mend what it names.");
  }
  const said = abridge(
    lines.find((line) => /error|not found|no such/i.test(line)) ?? lines[0] ?? "it said nothing",
    300,
  );
  const what =
    status === EXIT_BLOCK
      ? "points at an install that has moved or is broken, so it judges nothing and blocks every call"
      : "let a forbidden call through";
  return inactive(`The hook in ${file} ${what} (${said}).`, `Run \`sallyport init ${host.name}\`.`);
}

/** Sends probe calls through a hook's own command. `expected` is what the evaluator here says of the harmless one. */
export function probeHook(host: Host, hook: PlacedHook, place: Place, expected: Decision | undefined): Problem[] {
  const forbidden = send(host, hook, PROBES.forbidden, place);
  if (!isRefusal(host, forbidden)) return [diagnose(host, hook, forbidden)];
  const harmless = send(host, hook, PROBES.harmless, place);
  const allowed = harmless.status === 0;
  if (!allowed && !isRefusal(host, harmless)) return [diagnose(host, hook, harmless)];
  if (expected === undefined || allowed === (expected === "allow")) return [];
  return [
    warning(
      `The hook ${allowed ? "allows" : "does not allow"} \`${PROBES.harmless}\`, unlike the policy shown here: it has a policy, a role or a SALLYPORT_HOME of its own.`,
      `Run \`sallyport init ${host.name}\` to make them one.`,
    ),
  ];
}
