import { isUtf8 } from "node:buffer";
import { structuredPatch } from "diff";
import { type Tagger, tagsIn, untagged } from "../../platform/tagged.js";
import type { DiffLine } from "../protocol.js";

export const MAX_FILE_BYTES = 2 ** 20;
const MAX_EDIT_LENGTH = 1000;

const KINDS: Readonly<Record<string, DiffLine["kind"]>> = { "+": "added", "-": "removed", " ": "same" };

export const note = (text: string): DiffLine => ({ kind: "note", text });
export const linesOf = (text: string): string[] => (text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/));

/** Undefined for what is not UTF-8 text. */
export const textIn = (bytes: Buffer): string | undefined =>
  isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;

/** A line of a unified diff. */
export function markedLine(line: string): DiffLine {
  const kind = KINDS[line.charAt(0)];
  return kind ? { kind, text: line.slice(1) } : note(line);
}

function changedLines(before: readonly string[], after: readonly string[]): DiffLine[] {
  const [old = "", next = ""] = [before, after].map((lines) => lines.map((line) => `${line}\n`).join(""));
  const { hunks } = structuredPatch("", "", old, next, "", "", { context: 3, maxEditLength: MAX_EDIT_LENGTH }) ?? {
    hunks: [
      { oldStart: 1, newStart: 1, lines: [...after.map((line) => `+${line}`), ...before.map((line) => `-${line}`)] },
    ],
  };
  return hunks.flatMap(({ lines, oldStart, newStart }, index) => {
    const numbers = { old: oldStart, next: newStart };
    const numbered = lines.map(markedLine).map((each) => {
      const line = each.kind === "removed" ? numbers.old : numbers.next;
      numbers.old += Number(each.kind !== "added");
      numbers.next += Number(each.kind !== "removed");
      return { ...each, line };
    });
    return index > 0 ? [note("…"), ...numbered] : numbered;
  });
}

function lineEndsOf(text: string): string | undefined {
  const [hasCrlf, hasLf] = [text.includes("\r\n"), /(?<!\r)\n/.test(text)];
  return hasCrlf ? (hasLf ? "a mix of CRLF and LF" : "CRLF") : hasLf ? "LF" : undefined;
}

/** What differs between two texts and shows in no line. `isAll` says that no line differs. */
function lineEndNotes(before: string, after: string, isAll: boolean): DiffLine[] {
  const [from, to] = [lineEndsOf(before), lineEndsOf(after)];
  const changes = [
    from && to && from !== to && `from ${from} to ${to}`,
    !from && to?.includes("CRLF") && `to ${to}`,
    before &&
      after &&
      before.endsWith("\n") !== after.endsWith("\n") &&
      `the last line ${after.endsWith("\n") ? "gains" : "loses"} its own`,
  ].filter(Boolean);
  if (changes.length === 0 && (!isAll || before === after)) return [];
  return [note(`${isAll ? "Only line" : "Line"} ends change: ${changes.join(", and ") || "between CRLF and LF"}.`)];
}

/** Compares two texts, and then hides their secrets. A hidden value that changes is a changed line, and says so. */
export function compare(tagger: Tagger, before: string, after: string): DiffLine[] {
  const [old, next] = [tagger.hide(before), tagger.hide(after)];
  const known = new Set(tagsIn(old));
  const lines = changedLines(linesOf(old), linesOf(next)).map((line) => ({
    ...line,
    text: untagged(line.text, (tag) => known.size > 0 && !known.has(tag)),
  }));
  return [...lineEndNotes(before, after, lines.length === 0), ...lines];
}
