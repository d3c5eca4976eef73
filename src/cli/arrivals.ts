import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { LIMITS } from "../model/call.js";

const FULL_CHUNK_BYTES = 16 * 1024;
const MAX_GATHERED_BYTES = 4 * 1024 * 1024;
const LULL_MS = 20;

/**
 * The lines of a stream, in groups that arrived together. A writer that waits for each answer gets a group for each
 * line; one that pours them in gets large groups. An overlong line is not kept whole.
 */
export async function* arrivals(input: Readable): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  const chunks: AsyncIterator<Buffer> = input[Symbol.asyncIterator]();
  let lines: string[] = [];
  let rest = "";
  let gathered = 0;
  for (let next = chunks.next(); ; ) {
    const { done, value } = await next;
    if (done) break;
    const [first = "", ...others] = decoder.decode(value, { stream: true }).split("\n");
    lines = lines.concat(rest.length > LIMITS.callBytes ? rest : rest + first, others);
    rest = lines.pop() ?? "";
    gathered += value.length;
    next = chunks.next();
    const isPouring = value.length >= FULL_CHUNK_BYTES && gathered < MAX_GATHERED_BYTES;
    if (lines.length === 0 || (isPouring && (await Promise.race([next, sleep(LULL_MS)])))) continue;
    yield lines;
    [lines, gathered] = [[], 0];
  }
  yield [...lines, rest];
}
