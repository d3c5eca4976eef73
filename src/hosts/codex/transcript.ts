// Codex's payload says nothing of its sandbox, and its flags outrank its settings. Its transcript has what holds.
import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { objectAt, textAt } from "../../model/data.js";
import type { JsonObject } from "../../model/json.js";

const FIRST_WINDOW_BYTES = 256 * 1024;
const MAX_WINDOW_BYTES = 64 * 1024 * 1024;

/** Runs `use` on a reader of the file's bytes. A transcript that is absent or damaged tells nothing. */
function reading<Result>(
  file: string | undefined,
  use: (size: number, read: (start: number, length: number) => Buffer) => Result,
): Result | undefined {
  let descriptor: number | undefined;
  try {
    if (file === undefined || !statSync(file).isFile()) return undefined;
    const open = openSync(file, "r");
    descriptor = open;
    return use(fstatSync(open).size, (start, length) => {
      const bytes = Buffer.allocUnsafe(length);
      return bytes.subarray(0, readSync(open, bytes, 0, length, start));
    });
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Quotes inside a message are escaped, so only a record's own structure can hold this text. */
const MARKER = /"type":\s?"turn_context"/;

function lastContextIn(bytes: Buffer, isWhole: boolean): JsonObject | undefined {
  for (let at = bytes.lastIndexOf("turn_context"); at > 0; ) {
    const start = bytes.lastIndexOf("\n", at) + 1;
    if (start === 0 && !isWhole) return undefined;
    const end = bytes.indexOf("\n", at);
    const line = bytes.toString("utf8", start, end === -1 ? bytes.length : end);
    const record: unknown = MARKER.test(line) && JSON.parse(line);
    if (textAt(record, "type") === "turn_context") return objectAt(record, "payload");
    at = start === 0 ? -1 : bytes.lastIndexOf("turn_context", start - 1);
  }
  return undefined;
}

/** The settings in force for this turn, found from the end of the file. */
export function turnContext(file: string | undefined, turn: string | undefined): JsonObject | undefined {
  const context = reading(file, (size, read) => {
    for (let window = FIRST_WINDOW_BYTES; window <= MAX_WINDOW_BYTES; window *= 4) {
      const length = Math.min(window, size);
      const found = lastContextIn(read(size - length, length), length === size);
      if (found || length === size) return found;
    }
    return undefined;
  });
  return turn !== undefined && textAt(context, "turn_id") === turn ? context : undefined;
}

/** Whether the session was started by `codex exec`, which has nobody to ask. */
export const isExecSession = (file: string | undefined): boolean =>
  reading(file, (_size, read) => {
    const [first = ""] = read(0, FIRST_WINDOW_BYTES).toString().split("\n", 1);
    return textAt(JSON.parse(first), "payload", "originator") === "codex_exec";
  }) === true;
