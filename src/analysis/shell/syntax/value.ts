import { LIMITS } from "../../../model/call.js";
import { SallyportError } from "../../../model/errors.js";
import { known, type TreeFilter, type Word } from "../../../model/word.js";

interface Unseen {
  /** Its source, for messages. */
  readonly text: string;
  /** It stands for any number of words. */
  readonly several?: boolean;
}

export interface PathsPiece extends Unseen {
  readonly kind: "paths";
  readonly roots: readonly string[];
  readonly filter: TreeFilter;
  /** The directory that the paths are relative to, unless they are absolute. */
  readonly base?: string;
  /** The names have been cut at blanks, so one that holds a blank names something else. */
  readonly cut?: boolean;
}

/** A number, a date or a hash: no slash, blank or leading dash. */
export interface TokenPiece extends Unseen {
  readonly kind: "token";
  /** It need not be a number, so it may spell a variable's name. */
  readonly hasLetters?: boolean;
  /** A program printed it, and may have printed none or many. */
  readonly isPrinted?: boolean;
}

export type Piece =
  /** A glob's match `mayVanish` where an earlier part of the line may or may not have made the file. */
  | { readonly kind: "text"; readonly text: string; readonly mayVanish?: boolean }
  | TokenPiece
  | PathsPiece
  /** `inherited` comes from the user's own shell. `likely` is a value that the line itself offers, as a default. */
  | (Unseen & { readonly kind: "unknown"; readonly inherited?: boolean; readonly likely?: Value });

/** A string, as far as it is known before the line runs. */
export type Value = readonly Piece[];

export const literal = (text: string): Value => [{ kind: "text", text }];
export const unknown = (text: string): Value => [{ kind: "unknown", text }];
export const token = (text: string): Value => [{ kind: "token", text }];
export const anyWords = (text: string): Value => [{ kind: "unknown", text, several: true }];

/** The value where it is known, with the source of what is not. */
export const display = (value: Value): string =>
  value.length === 1 ? (value[0]?.text ?? "") : value.map((piece) => piece.text).join("");

const isText = (piece: Piece): boolean => piece.kind === "text";

export function textOf(value: Value): string | undefined {
  const first = value[0];
  if (first && value.length === 1) return first.kind === "text" ? first.text : undefined;
  return value.every(isText) ? display(value) : undefined;
}

export const isSeveral = (value: Value): boolean => value.some((piece) => piece.kind !== "text" && piece.several);

/** One of the words that a value stands for. */
export const single = (value: Value): Value =>
  isSeveral(value) ? value.map((piece) => (piece.kind === "text" ? piece : { ...piece, several: false })) : value;

export const pathsIn = (value: Value): PathsPiece | undefined =>
  value.length === 1 && value[0]?.kind === "paths" ? value[0] : undefined;

export const isNumber = (value: Value): boolean =>
  value.length > 0 &&
  value.every((piece) =>
    piece.kind === "token" ? !piece.hasLetters : piece.kind === "text" && /^\d+$/.test(piece.text),
  );

/** A name from `mktemp` is stood for by its template, whose letters tell nothing of the real ones. */
export const holdsStandIn = (text: string): boolean => text.includes("XXX");

export const isInherited = (value: Value): boolean =>
  value.length > 0 && value.every((piece) => piece.kind === "unknown" && piece.inherited);

const MAX_PIECES = 64;

/** Joins pieces into a value. Doubling a variable again and again meets a limit here, not the end of memory. */
export function concat(pieces: readonly Piece[]): Value {
  const joined: Piece[] = [];
  let length = 0;
  for (const piece of pieces) {
    const last = joined.at(-1);
    length += piece.text.length;
    if (piece.kind !== "text") joined.push(piece);
    else if (last?.kind === "text") joined[joined.length - 1] = { kind: "text", text: last.text + piece.text };
    else if (piece.text !== "") joined.push(piece);
  }
  if (length > LIMITS.commandBytes) throw new SallyportError("limit-reached", "a word expands to too much text");
  return joined.length > MAX_PIECES ? [{ kind: "unknown", text: "…", several: isSeveral(joined) }] : joined;
}

const samePiece = (a: Piece, b: Piece | undefined): boolean =>
  a === b || (a.kind === b?.kind && a.text === b.text && JSON.stringify(a) === JSON.stringify(b));

export const sameValue = (a: Value, b: Value): boolean =>
  a === b || (a.length === b.length && a.every((piece, index) => samePiece(piece, b[index])));

/** A value that stands for either. */
export function eitherValue(a: Value, b: Value, source: string): Value {
  if (sameValue(a, b)) return a;
  if (isNumber(a) && isNumber(b)) return [{ kind: "token", text: source, isPrinted: true }];
  const isUsers = [a, b].every((value) => isNumber(value) || isInherited(value));
  return isUsers ? [{ kind: "unknown", text: source, inherited: true }] : unknown(source);
}

/** The item at `index` of a list in which one entry may stand for many. */
export function itemAt(items: readonly Value[], index: number, source: string): Value | undefined {
  const open = items.findIndex(isSeveral);
  const item = items[open];
  if (!item || index < open) return items[index];
  return open === items.length - 1 ? single(item) : unknown(source);
}

/** The words with each default that the line offers put in, if it offers any. */
export function likelyValues(values: readonly Value[]): readonly Value[] | undefined {
  if (!values.some((value) => value.some((piece) => piece.kind === "unknown" && piece.likely))) return undefined;
  const filled = (value: Value): Value =>
    value.flatMap((piece) => (piece.kind === "unknown" && piece.likely ? filled(piece.likely) : [piece]));
  return values.flatMap((value) => {
    const likely = concat(filled(value));
    const text = isSeveral(value) ? textOf(likely) : undefined;
    return text === undefined ? [likely] : text.split(/\s+/).filter(Boolean).map(literal);
  });
}

const origins = new WeakMap<Word, Value>();

/** The argument that a program gets for a value, in `cwd`. */
export function wordOf(value: Value, cwd: string | undefined): Word {
  const exact = textOf(value);
  if (exact !== undefined) return known(exact);
  const word = unseenWord(value, cwd);
  origins.set(word, value);
  return word;
}

function unseenWord(value: Value, cwd: string | undefined): Word {
  const text = display(value);
  const paths = pathsIn(value);
  if (paths && (paths.base === undefined || paths.base === cwd)) {
    return { kind: "paths", text, roots: paths.roots, filter: paths.filter, ...(paths.cut && { cut: true }) };
  }
  const prefix = value[0]?.kind === "text" ? value[0].text : "";
  const rest = prefix === "" ? value : value.slice(1);
  const isBare = rest.every((piece) => piece.kind === "token" || (piece.kind === "text" && !/[\s/]/.test(piece.text)));
  const splits = value.some((piece) => piece.kind !== "text" && piece.kind !== "token" && piece.several);
  return { kind: "unknown", text, prefix, splits, ...(isBare && { token: true }) };
}

/** The reverse of `wordOf`, for words that a program hands on to a shell. */
export function fromWord(word: Word): Value {
  if (word.kind === "known") return literal(word.text);
  const origin = origins.get(word);
  if (origin) return origin;
  if (word.kind === "paths") return [{ ...word, several: true }];
  if (word.token && word.prefix === "") return [{ kind: "token", text: word.text, hasLetters: true, isPrinted: true }];
  return concat([...literal(word.prefix), { kind: "unknown", text: word.text, several: word.splits }]);
}
