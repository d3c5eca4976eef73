import { readFileSync, statSync } from "node:fs";
import { structuredPatch } from "diff";
import { asObject, type JsonObject } from "../model/json.js";
import { redact } from "../model/redact.js";
import type { Site } from "../model/site.js";
import { isSecret } from "../policy/secrets.js";
import type { Request } from "../store/requests.js";
import type { DiffLine } from "./protocol.js";

const MAX_FILE_BYTES = 2 ** 20;
const MAX_EDIT_LENGTH = 1000;

const KINDS: Readonly<Record<string, DiffLine["kind"]>> = { "+": "added", "-": "removed", " ": "same" };

const note = (text: string): DiffLine => ({ kind: "note", text });
const linesOf = (text: string): string[] => (text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/));
const whole = (kind: DiffLine["kind"], text: string): DiffLine[] => linesOf(text).map((line) => ({ kind, text: line }));

function markedLine(line: string): DiffLine {
  const kind = KINDS[line.charAt(0)];
  return kind ? { kind, text: line.slice(1).replace(/\r$/, "") } : note(line);
}

function compare(before: string, after: string): DiffLine[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: MAX_EDIT_LENGTH });
  if (!patch) return [...whole("added", after), ...whole("removed", before)];
  return patch.hunks.flatMap(({ lines, oldStart }) => [
    ...(oldStart > 1 ? [note("…")] : []),
    ...lines.filter((line) => !line.startsWith("\\")).map(markedLine),
  ]);
}

/** What a file holds now, redacted as the stored call is. Undefined where that may not or cannot be shown. */
function presentText(site: Site, path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return "";
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES || isSecret(site, path)) return undefined;
    return redact(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}

function overwrite(site: Site, { effects }: Request, content: string): DiffLine[] {
  const path = effects.find((effect) => effect.kind === "write")?.path;
  const before = path === undefined ? undefined : presentText(site, path);
  if (before === undefined) return [note("Replaces the whole file, which is not shown."), ...whole("added", content)];
  return before === content ? [note("The file holds this already.")] : compare(before, content);
}

const replacement = ({ old_string, new_string, replace_all }: JsonObject): DiffLine[] => [
  ...(replace_all ? [note("Everywhere in the file:")] : []),
  ...compare(String(old_string ?? ""), String(new_string ?? "")),
];

/** What a file tool's call would change, with nothing cut. Undefined for other calls. */
export function diffOf(site: Site, request: Request): DiffLine[] | undefined {
  const input = asObject(request.call.input);
  const { content, edits, command, new_source } = input;
  switch (request.call.tool) {
    case "Write":
      return typeof content === "string" ? overwrite(site, request, content) : undefined;
    case "Edit":
      return typeof input.new_string === "string" ? replacement(input) : undefined;
    case "MultiEdit":
      return Array.isArray(edits)
        ? edits.flatMap((edit, index) => [note(`Edit ${index + 1}`), ...replacement(asObject(edit))])
        : undefined;
    case "NotebookEdit":
      return typeof new_source === "string" ? whole("added", new_source) : undefined;
    case "apply_patch":
      return typeof command === "string" ? linesOf(command).map(markedLine) : undefined;
    default:
      return undefined;
  }
}
