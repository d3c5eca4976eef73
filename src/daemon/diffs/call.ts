import { readFileSync, statSync } from "node:fs";
import { asObject, type JsonObject } from "../../model/json.js";
import type { Site } from "../../model/site.js";
import { counted } from "../../model/text.js";
import { Tagger } from "../../platform/tagged.js";
import { isSecret } from "../../policy/secrets.js";
import type { Request } from "../../store/requests.js";
import type { DiffLine } from "../protocol.js";
import { compare, linesOf, MAX_FILE_BYTES, markedLine, note, textIn } from "./lines.js";

/** The file that a call changes, as it is now. */
interface Target {
  /** It knows the file's secrets. */
  readonly tagger: Tagger;
  /** Undefined where it may not or cannot be shown. */
  readonly text?: string;
  readonly isAbsent?: boolean;
}

type Edited = { readonly text: string; readonly places: number } | { readonly problem: string };

const UNCHANGED = note("The file holds this already.");

function targetOf(site: Site, { effects, fingerprint }: Request): Target {
  const tagger = new Tagger(fingerprint);
  const [path, other] = new Set(effects.flatMap((effect) => (effect.kind === "write" ? effect.path : [])));
  if (path === undefined || [path, other].some((each) => each && isSecret(site, each))) return { tagger };
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return { tagger, text: "", isAbsent: true };
    const text = stats.isFile() && stats.size <= MAX_FILE_BYTES ? textIn(readFileSync(path)) : undefined;
    tagger.hide(text ?? "");
    return { tagger, text };
  } catch {
    return { tagger };
  }
}

const orElse = (lines: DiffLine[], instead: DiffLine): DiffLine[] => (lines.length > 0 ? lines : [instead]);

function overwrite({ tagger, text, isAbsent }: Target, content: string): DiffLine[] {
  const lines = compare(tagger, text ?? "", tagger.restore(content));
  if (text === undefined) return [note("Replaces the whole file, which is not shown."), ...lines];
  return orElse(lines, isAbsent ? note("Creates an empty file.") : UNCHANGED);
}

/** Hosts name this option differently. */
const isEverywhere = ({ replace_all, allow_multiple, expected_replacements }: JsonObject): boolean =>
  Boolean(replace_all || allow_multiple) || Number(expected_replacements) > 1;

const sidesOf = ({ old_string, new_string }: JsonObject): [string, string] => [
  String(old_string ?? ""),
  String(new_string ?? ""),
];

function applyEdit(tagger: Tagger, text: string, edit: JsonObject): Edited {
  // Hosts keep the line ends of a CRLF file, whatever the edit has.
  const isCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text) && !sidesOf(edit).join().includes("\r");
  const [from = "", to = ""] = sidesOf(edit).map((side) =>
    tagger.restore(isCrlf ? side.replaceAll("\n", "\r\n") : side),
  );
  if (from === "") return text === "" ? { text: to, places: 1 } : { problem: "The edit names no text to replace." };
  const pieces = text.split(from);
  const places = pieces.length - 1;
  if (places === 0) return { problem: "The text to replace was not found in the file." };
  if (places > 1 && !isEverywhere(edit))
    return { problem: `The text to replace is in ${places} places, and the edit does not say which.` };
  if (text.length + places * to.length > 4 * MAX_FILE_BYTES)
    return { problem: `Replaces this in ${counted(places, "place")}, which is too much to show in the file.` };
  return { text: pieces.join(to), places };
}

/** The edits by themselves, where they cannot be shown in the file. */
const fragments = (tagger: Tagger, edits: readonly JsonObject[], why: string): DiffLine[] => [
  note(why),
  ...edits.flatMap((edit, index) => [
    ...(edits.length > 1 ? [note(`Edit ${index + 1}`)] : []),
    ...(isEverywhere(edit) ? [note("Everywhere in the file:")] : []),
    ...compare(tagger, ...sidesOf(edit)).map(({ kind, text }) => ({ kind, text })),
  ]),
];

function replace({ tagger, text: before }: Target, edits: readonly JsonObject[]): DiffLine[] {
  if (before === undefined) return fragments(tagger, edits, "The rest of the file is not shown.");
  const counts: DiffLine[] = [];
  let after = before;
  for (const [index, edit] of edits.entries()) {
    const edited = applyEdit(tagger, after, edit);
    if ("problem" in edited) return fragments(tagger, edits, edited.problem);
    const subject = edits.length > 1 ? `Edit ${index + 1} replaces` : "Replaces";
    if (isEverywhere(edit)) counts.push(note(`${subject} the text in ${counted(edited.places, "place")}.`));
    after = edited.text;
  }
  return orElse([...counts, ...compare(tagger, before, after)], UNCHANGED);
}

/** A cell is named by its id, or as `cell-N` by its place. */
function sourceOfCell(notebook: string, id: unknown): string | undefined {
  try {
    const cells: JsonObject[] = JSON.parse(notebook).cells;
    const cell = cells.find((each) => each.id === id) ?? cells[Number(/^cell-(\d+)$/.exec(String(id))?.[1])];
    return cell && [cell.source].flat().join("");
  } catch {
    return undefined;
  }
}

function editCell(
  { tagger, text = "" }: Target,
  { cell_id, cell_type, edit_mode, new_source }: JsonObject,
): DiffLine[] {
  const cell = cell_id === undefined ? "a cell" : `the cell ${cell_id}`;
  const source = tagger.restore(String(new_source ?? ""));
  if (edit_mode === "insert") {
    const place = cell_id === undefined ? "at the start" : `after ${cell}`;
    return [note(`Adds a ${cell_type ?? "code"} cell ${place}.`), ...compare(tagger, "", source)];
  }
  const before = cell_id === undefined ? undefined : sourceOfCell(text, cell_id);
  const isDeleted = edit_mode === "delete";
  const act = isDeleted ? `Deletes ${cell}` : `Replaces ${cell}${cell_type ? ` with a ${cell_type} cell` : ""}`;
  return [
    note(before === undefined ? `${act}. What it holds now is not shown.` : `${act}.`),
    ...compare(tagger, before ?? "", isDeleted ? "" : source),
  ];
}

/** What a file tool's call would change, with nothing cut. Undefined for other calls. */
export function diffOf(site: Site, request: Request): DiffLine[] | undefined {
  const input = asObject(request.tagged ?? request.call.input);
  const { content, edits, command } = input;
  switch (request.call.tool) {
    case "Write":
      return typeof content === "string" ? overwrite(targetOf(site, request), content) : undefined;
    case "Edit":
      return typeof input.new_string === "string" ? replace(targetOf(site, request), [input]) : undefined;
    case "MultiEdit":
      return Array.isArray(edits) ? replace(targetOf(site, request), edits.map(asObject)) : undefined;
    case "NotebookEdit":
      return editCell(targetOf(site, request), input);
    case "apply_patch":
      return typeof command === "string" ? linesOf(command).map(markedLine) : undefined;
    default:
      return undefined;
  }
}
