import { expandGlob } from "./glob.js";
import { escapePattern } from "./pattern.js";
import type { Scope } from "./scope.js";
import { concat, display, holdsStandIn, type Piece, single, textOf, type Value } from "./value.js";

/** A piece of a word before splitting. `bare` text globs; what is `expanded` outside quotes also splits. */
export interface Chunk {
  readonly piece: Piece;
  readonly quoting: "quoted" | "bare" | "expanded";
}

/** `"break"` lies between the items of `"$@"` or of an array. */
export type Segment = Chunk | "break";

export const chunksOf = (value: Value, quoting: Chunk["quoting"]): Chunk[] =>
  value.length > 0 ? value.map((piece) => ({ piece, quoting })) : [{ piece: { kind: "text", text: "" }, quoting }];

/** The segments as one string, where the shell neither splits nor globs. */
export const joinSegments = (segments: readonly Segment[]): Value =>
  single(concat(segments.map((segment) => (segment === "break" ? { kind: "text", text: " " } : segment.piece))));

/** The segments as a pattern, if they are all known. */
export function patternOf(segments: readonly Segment[]): string | undefined {
  let pattern = "";
  for (const segment of segments) {
    if (segment === "break" || segment.piece.kind !== "text") return undefined;
    pattern += segment.quoting === "quoted" ? escapePattern(segment.piece.text) : segment.piece.text;
  }
  return pattern;
}

export const DEFAULT_SEPARATORS = " \t\n";

export function separatorsIn(scope: Scope): string | undefined {
  const [value] = scope.lookup("IFS");
  return value ? textOf(value) : DEFAULT_SEPARATORS;
}

/** Word splitting, then globbing. */
export const fieldsOf = (segments: readonly Segment[], scope: Scope): Value[] =>
  split(segments, scope).flatMap((field) => globbed(field, scope));

function split(segments: readonly Segment[], scope: Scope): Chunk[][] {
  const fields: Chunk[][] = [];
  let field: Chunk[] = [];
  let endedByBlank = false;
  for (const item of segments.flatMap((segment) => withSeparators(segment, scope))) {
    if (typeof item !== "string") {
      field.push(item);
      continue;
    }
    // Blanks run together, and merge with one other separator. Two other separators have an empty field between them.
    const isOpen = field.length > 0;
    if (isOpen || (item === "separator" && !endedByBlank)) fields.push(field);
    endedByBlank = item === "blank" && (isOpen || endedByBlank);
    field = [];
  }
  return field.length > 0 ? [...fields, field] : fields;
}

function withSeparators(segment: Segment, scope: Scope): (Chunk | "blank" | "separator")[] {
  if (segment === "break") return ["blank"];
  if (segment.quoting !== "expanded") return [segment];
  const { piece } = segment;
  const separators = separatorsIn(scope);
  if (piece.kind !== "text" || separators === undefined || (/\w/.test(separators) && holdsStandIn(piece.text))) {
    return [{ piece: splitUnseen(piece, separators), quoting: "quoted" }];
  }
  scope.spend(piece.text.length / 20);
  return cutAt(piece.text, separators).map((text) => {
    if (text.length === 1 && separators.includes(text))
      return DEFAULT_SEPARATORS.includes(text) ? "blank" : "separator";
    // zsh does not glob what an expansion gives.
    return { piece: { kind: "text", text }, quoting: /[*?[]/.test(text) && scope.goesAsZsh() ? "quoted" : "bare" };
  });
}

/** Runs of ordinary text, and each separator by itself. */
function cutAt(text: string, separators: string): readonly string[] {
  const set = separators.replace(/[\\\]^-]/g, "\\$&");
  return text.match(new RegExp(`[^${set}]+|[${set}]`, "g")) ?? [];
}

function splitUnseen(piece: Piece, separators: string | undefined): Piece {
  const cutsAtBlanks = separators !== undefined && /^\s*$/.test(separators);
  if (piece.kind === "token" && cutsAtBlanks) return piece.isPrinted ? { ...piece, several: true } : piece;
  if (piece.kind === "paths" && cutsAtBlanks) return { ...piece, several: true, cut: true };
  return piece.kind === "unknown" ? { ...piece, several: true } : { kind: "unknown", text: piece.text, several: true };
}

function globbed(field: readonly Chunk[], scope: Scope): readonly Value[] {
  const value = concat(field.map((chunk) => chunk.piece));
  if (!field.some(({ piece, quoting }) => quoting !== "quoted" && /[*?[]/.test(piece.text))) return [value];
  const pattern = patternOf(field);
  if (pattern !== undefined) return expandGlob(pattern, display(value), scope);
  const prefix = value[0]?.kind === "text" ? value[0].text.replace(/[*?[].*/s, "") : "";
  const rest = display(value).slice(prefix.length);
  return [
    concat([
      { kind: "text", text: prefix },
      { kind: "unknown", text: rest, several: true },
    ]),
  ];
}
