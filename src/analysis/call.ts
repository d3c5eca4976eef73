import { resolve } from "node:path";
import { LIMITS, type ParsedCall, type ToolCall } from "../model/call.js";
import { messageOf } from "../model/errors.js";
import { holdsRawBytes } from "../model/raw-bytes.js";
import { canonicalJson, sha256 } from "../platform/hash.js";

/** Fields that describe a shell call without changing it. A model rewords them when it tries again. */
const isNote = (field: string): boolean => field === "description" || field === "timeout";

/** Freezes plain JSON data, and says whether it was shallow enough. */
function freezes(value: unknown, depth: number): boolean {
  if (value === null || typeof value !== "object") return true;
  return depth <= LIMITS.depth && Object.values(Object.freeze(value)).every((item) => freezes(item, depth + 1));
}

/** Programs turn an unpaired surrogate into different bytes, and here some stand for the raw bytes of a file name. */
const UNPAIRED = "an unpaired surrogate, which is not text";

/** What a file tool writes names no file. */
const isContent = (tool: string, field: string): boolean =>
  /^(?:Write|(?:Multi|Notebook)?Edit)$/.test(tool) && /^(?:content|edits|(?:old|new)_(?:string|source))$/.test(field);

const holdsUnpaired = (value: unknown): boolean =>
  typeof value === "string"
    ? holdsRawBytes(value)
    : value !== null && typeof value === "object" && Object.values(value).some(holdsUnpaired);

function readInput(tool: string, given: unknown): ParsedCall["input"] {
  // A copy, so that no getter or later change can make what runs differ from what was judged.
  const text = typeof given === "string" ? given : JSON.stringify(given ?? {});
  if (text.length > LIMITS.callBytes) throw new Error(`it is over the limit of ${LIMITS.callBytes / 2 ** 20} MB`);
  const decoded: unknown = JSON.parse(text);
  const input: unknown = typeof decoded === "string" ? JSON.parse(decoded) : decoded;
  if (input === null || typeof input !== "object" || Array.isArray(input)) throw new Error("it is not an object");
  if (!freezes(input, 1)) throw new Error(`it is nested deeper than the limit of ${LIMITS.depth}`);
  if (Object.entries(input).some(([field, value]) => !isContent(tool, field) && holdsUnpaired(value)))
    throw new Error(`it holds ${UNPAIRED}`);
  return input as ParsedCall["input"];
}

/** Reads a call from outside. One that cannot be read comes back empty, with the problem. */
export function readCall(given: ToolCall, startDir: string): { call: ParsedCall; problem?: string } {
  const { tool, input, cwd }: Partial<Record<keyof ToolCall, unknown>> = given ?? {};
  const name = typeof tool === "string" ? tool : "";
  const directory = resolve(startDir, typeof cwd === "string" ? cwd : ".");
  const refused = (problem: string) => ({
    call: Object.freeze({ tool: name, input: Object.freeze({}), cwd: directory }),
    problem,
  });
  if (name === "") return refused("the call names no tool");
  if ((cwd ?? undefined) !== undefined && (typeof cwd !== "string" || cwd.includes("\0")))
    return refused("the call's cwd is not a path");
  if (holdsUnpaired(cwd)) return refused(`the call's cwd holds ${UNPAIRED}`);
  try {
    return { call: Object.freeze({ tool: name, input: readInput(name, input), cwd: directory }) };
  } catch (error) {
    return refused(
      `the call's input cannot be read: ${error instanceof SyntaxError ? "it is not JSON" : messageOf(error)}`,
    );
  }
}

export function fingerprintOf({ tool, input, cwd }: ParsedCall): string {
  const hasNotes = tool === "Bash" && Object.keys(input).some(isNote);
  const essential = hasNotes ? Object.fromEntries(Object.entries(input).filter(([key]) => !isNote(key))) : input;
  return sha256(canonicalJson([tool, essential, cwd])).slice(0, 32);
}
