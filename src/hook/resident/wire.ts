/**
 * The exchange with hook-client.sh. A field ends in NUL.
 *
 *     client    a field: hello
 *     resident  48 bytes of proof, and 40 that name the attempt
 *     client    fields: argument count, arguments..., process id, directory, payload, the output of `export -p`
 *     resident  any number of empty fields; then the field "stale", or the field "EXIT_CODE STDOUT_BYTES ALL_BYTES"
 *               followed by stdout and stderr
 *
 * `hello` and `proof` are secrets from an owner-only file, and are new for each resident process. Whoever takes over
 * its port can learn only a `hello` that nothing accepts any more.
 */

import type { Environment } from "../../model/site.js";
import type { HookAnswer } from "../refusal.js";

export interface ClientCall {
  /** The cold hook's command line: Node, the package's `bin`, `hook`, and the rest. */
  readonly argv: readonly string[];
  readonly pid: number;
  readonly cwd: string;
  readonly payload: string;
  readonly env: Environment;
}

export const SECRET_BYTES = 24;
const ATTEMPT_LENGTH = 40;

/** An attempt's name, brought to the length that the client reads. */
export const padAttempt = (name: string): string => name.padEnd(ATTEMPT_LENGTH, "0");

export function encodeAnswer(answer: HookAnswer | undefined): string {
  if (!answer) return "stale\0";
  const [stdout = "", stderr = ""] = [answer.stdout, answer.stderr].map((text) => text.replaceAll("\0", ""));
  return `${answer.exitCode} ${Buffer.byteLength(stdout)} ${Buffer.byteLength(stdout + stderr)}\0${stdout}${stderr}`;
}

/** Collects fields from chunks, in time that grows with their size. */
export class FieldReader {
  readonly fields: Buffer[] = [];
  size = 0;
  private pieces: Buffer[] = [];

  push(chunk: Buffer): void {
    this.size += chunk.length;
    let start = 0;
    for (let end = chunk.indexOf(0); end !== -1; end = chunk.indexOf(0, start)) {
      this.fields.push(Buffer.concat([...this.pieces, chunk.subarray(start, end)]));
      this.pieces = [];
      start = end + 1;
    }
    this.pieces.push(chunk.subarray(start));
  }
}

const CONTROLS: Readonly<Record<string, string>> = {
  a: "\x07",
  b: "\b",
  E: "\x1b",
  e: "\x1b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};
const DECLARATION =
  /(?:declare -\w+|export) (\w+)(?:="([^"\\]*(?:\\.[^"\\]*)*)"|=\$'([^'\\]*(?:\\.[^'\\]*)*)'|=\(.*?\)(?=\n))?\n/gs;

const unescapeAnsi = (text: string): string =>
  text.replace(/\\([0-7]{1,3}|.)/gs, (_all, code: string) =>
    /^[0-7]/.test(code) ? String.fromCharCode(Number.parseInt(code, 8)) : (CONTROLS[code] ?? code),
  );

/** Reads what bash's `export -p` prints. */
export function parseExports(bytes: Buffer): Environment {
  const env: Record<string, string> = {};
  for (const [, name = "", quoted, ansi] of bytes.toString("latin1").matchAll(DECLARATION)) {
    const value = ansi === undefined ? quoted?.replace(/\\(["\\$`])/g, "$1") : unescapeAnsi(ansi);
    if (value !== undefined) env[name] = /[^\0-\x7f]/.test(value) ? Buffer.from(value, "latin1").toString() : value;
  }
  return env;
}

/** The call in the fields that follow the hello, once all of it has come. */
export function callOf([count, ...fields]: readonly Buffer[]): ClientCall | undefined {
  const [pid, cwd, payload, exports] = count ? fields.slice(Number(count.toString())) : [];
  if (!cwd || !payload || !exports) return undefined;
  const argv = fields.slice(0, -4).map(String);
  return { argv, pid: Number(pid), cwd: cwd.toString(), payload: payload.toString(), env: parseExports(exports) };
}
