import { spawn } from "node:child_process";
import { SallyportError } from "../model/errors.js";
import type { Environment } from "../model/site.js";
import { systemProgram } from "./programs.js";

const TIMEOUT_MS = 120_000;

/** Git runs here outside any sandbox, so it must start nothing that a repository names. */
const INERT = ["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", "core.splitIndex=false"];

/** Git's input and output are bytes, held one to a character, so that any file name survives the round trip. */
export const toBytes = (text: string): string => Buffer.from(text).toString("latin1");
export const fromBytes = (bytes: string): string => Buffer.from(bytes, "latin1").toString();

/** Records as `-z` reads and writes them. */
export const joinRecords = (records: readonly string[]): string => records.map((record) => `${record}\0`).join("");
export const splitRecords = (bytes: string): string[] => bytes.split("\0").slice(0, -1);

export type Git = (args: readonly string[], input?: string) => Promise<string>;

/** Git in `cwd`, with `variables` and nothing else of the user's environment but the way to their global settings. */
export function gitIn(cwd: string, user: Environment, variables: Environment): Git {
  const program = systemProgram("git", user);
  const { HOME, XDG_CONFIG_HOME } = user;
  const env = { HOME, XDG_CONFIG_HOME, GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1", ...variables };
  return (args, input) =>
    new Promise((resolve, reject) => {
      const child = spawn(program, [...INERT, ...args], { cwd, env, timeout: TIMEOUT_MS });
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

/** Those of the named objects that git cannot find. */
export async function missingAmong(git: Git, objects: readonly string[]): Promise<string[]> {
  const answer = await git(["cat-file", "--batch-check"], objects.map((name) => `${name}\n`).join(""));
  return answer.match(/^\w+(?= missing$)/gm) ?? [];
}
