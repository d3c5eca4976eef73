/**
 * The exchange with hook-client.sh, in fields that each end in NUL:
 *
 *     client    hello
 *     resident  "proof attempt"
 *     client    argument count, arguments..., process id, directory, payload, the output of `export -p`
 *     resident  any number of empty fields, then: exit code, stdout, stderr; or "stale"
 *
 * `hello` and `proof` are secrets from an owner-only file, and are new for each resident process. Whoever takes over
 * its port can learn only a `hello` that nothing accepts any more.
 */
import type { Environment } from "../model/site.js";

export interface ClientCall {
  /** The cold hook's command line: Node, the package's `bin`, `hook`, and the rest. */
  readonly argv: readonly string[];
  readonly pid: number;
  readonly cwd: string;
  readonly payload: string;
  readonly env: Environment;
}

export const encodeFields = (fields: readonly string[]): string =>
  fields.map((field) => `${field.replaceAll("\0", "")}\0`).join("");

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
