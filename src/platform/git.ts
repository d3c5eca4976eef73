// The one way in which Sallyport runs git. It runs outside any sandbox, so it must start nothing that a repository names.
import { SallyportError } from "../model/errors.js";
import { holdsRawBytes } from "../model/raw-bytes.js";
import type { Environment } from "../model/site.js";
import { shellQuote } from "../model/text.js";
import { decode, encode } from "./bytes.js";
import { findSystemProgram, systemProgram } from "./programs.js";

const TIMEOUT_MS = 120_000;
const MAX_ANSWER_BYTES = 64 * 1024 * 1024;

/** These switch off each setting by which git could start a program, or write more than it is told to. */
const INERT = [
  "core.fsmonitor=false",
  "core.hooksPath=/dev/null",
  "core.splitIndex=false",
  "diff.autoRefreshIndex=false",
  "log.showSignature=false",
  "submodule.recurse=false",
  "status.submoduleSummary=false",
].flatMap((setting) => ["-c", setting]);

/** The variables that lead to the user's own settings. */
const PASSED_ON = ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

const environmentFor = (user: Environment, variables: Environment): Environment => ({
  ...Object.fromEntries(PASSED_ON.map((name) => [name, user[name]])),
  LC_ALL: "C",
  GIT_OPTIONAL_LOCKS: "0",
  // A partial clone fetches what it lacks, by a transport that its config names.
  GIT_NO_LAZY_FETCH: "1",
  GIT_ALLOW_PROTOCOL: "none",
  ...variables,
});

/** Loaded on first use, since most calls need no process. */
const childProcess = (): typeof import("node:child_process") => process.getBuiltinModule("node:child_process");

interface Launch {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: Environment;
}

/** Node can give a program only UTF-8, so where a name has raw bytes a shell starts the program. */
function withRawBytes(launch: Launch): Launch {
  const { program, args, cwd, env } = launch;
  const variables = Object.entries(env).flatMap(([name, value = ""]) =>
    holdsRawBytes(value) ? `export ${name}=${shellQuote(value)}` : [],
  );
  if (variables.length === 0 && ![cwd, ...args].some(holdsRawBytes)) return launch;
  const steps = [`cd -P ${shellQuote(cwd)}`, ...variables, `exec ${[program, ...args].map(shellQuote).join(" ")}`];
  return { program: "/bin/sh", args: ["-c", steps.join(" && ")], cwd: "/", env };
}

/** Variables that give these settings empty values. Unlike `-c`, they can carry a key that holds `=`. */
export const blanking = (keys: readonly string[]): Environment =>
  Object.fromEntries([
    ["GIT_CONFIG_COUNT", String(keys.length)],
    ...keys.flatMap((key, index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, ""],
    ]),
  ]);

/** Records as `-z` reads and writes them. */
export const joinRecords = (records: readonly string[]): string => records.map((record) => `${record}\0`).join("");
export const splitRecords = (bytes: string): string[] => bytes.split("\0").slice(0, -1);

/** Its input and output are bytes, as in bytes.ts. */
export type Git = (args: readonly string[], input?: string) => Promise<string>;

/** Git in `cwd`, with `variables` and nothing else of the user's environment but the way to their global settings. */
export function gitIn(cwd: string, user: Environment, variables: Environment): Git {
  const program = systemProgram("git", user);
  const env = environmentFor(user, variables);
  return (args, input) =>
    new Promise((resolve, reject) => {
      const git = withRawBytes({ program, args: [...INERT, ...args], cwd, env });
      const child = childProcess().spawn(git.program, git.args, { cwd: git.cwd, env, timeout: TIMEOUT_MS });
      const output: Buffer[] = [];
      const complaint: Buffer[] = [];
      child.stdout.on("data", (chunk) => output.push(chunk));
      child.stderr.on("data", (chunk) => complaint.push(chunk));
      child.stdin.on("error", () => undefined).end(input, "latin1");
      child.once("error", reject).once("close", (code) => {
        if (code === 0) return resolve(Buffer.concat(output).toString("latin1"));
        const why = Buffer.concat(complaint).toString().trim().split("\n")[0] || `exit code ${code}`;
        reject(new SallyportError("sandbox-failed", `git failed: ${why}`));
      });
    });
}

export interface GitQuestion {
  readonly args: readonly string[];
  readonly input: string;
  readonly timeoutMs: number;
}

/** As `gitIn`, for a caller that cannot wait for a promise. The status is null where git did not run to its end. */
export function askGitIn(
  cwd: string,
  user: Environment,
  variables: Environment,
  { args, input, timeoutMs }: GitQuestion,
): { readonly status: number | null; readonly stdout: string } {
  const program = findSystemProgram("git", user);
  if (program === undefined) return { status: null, stdout: "" };
  const git = withRawBytes({ program, args: [...INERT, ...args], cwd, env: environmentFor(user, variables) });
  const { status, stdout } = childProcess().spawnSync(git.program, git.args, {
    cwd: git.cwd,
    env: git.env,
    input: input === "" ? undefined : encode(input),
    stdio: [input === "" ? "ignore" : "pipe", "pipe", "ignore"],
    maxBuffer: MAX_ANSWER_BYTES,
    timeout: timeoutMs,
    killSignal: "SIGKILL",
  });
  return { status, stdout: status === null ? "" : decode(stdout) };
}

/** Those of the named objects that git cannot find. */
export async function missingAmong(git: Git, objects: readonly string[]): Promise<string[]> {
  const answer = await git(["cat-file", "--batch-check"], objects.map((name) => `${name}\n`).join(""));
  return answer.match(/^\w+(?= missing$)/gm) ?? [];
}
