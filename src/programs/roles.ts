import { known, type Word } from "../model/word.js";
import type { Settled } from "./behaviour.js";
import type { Intent } from "./intent.js";
import { readJqFilter } from "./readers/jq.js";
import type { Operands, Role } from "./spec.js";
import { dropStart, joinWords, startOf, textOf, unknownWord } from "./words.js";

export interface CastWord {
  readonly word: Word;
  /** Absent where the spec expects no such operand. */
  readonly role?: Role;
  readonly unlessPiped?: boolean;
}

/** Gives each operand its role. A word that stands for many paths gets every role that one of them could have. */
export function castOperands(words: readonly Word[], operands: Operands): CastWord[] {
  const { first = [], each, last } = operands;
  const lastIndex = last && words.length > first.length ? words.length - 1 : -1;
  const cast: CastWord[] = [];
  words.forEach((word, index) => {
    const role = index === lastIndex ? last : (first[index] ?? each);
    if (word.kind !== "paths" || role === "command" || role === "command-line") cast.push({ word, role });
    else for (const other of new Set([role, ...first.slice(index), each ?? role])) cast.push({ word, role: other });
  });
  const implied = words.length <= first.length ? operands.default : undefined;
  if (implied !== undefined) cast.push({ word: known(implied), role: each, unlessPiped: operands.prefersInput });
  return cast;
}

export const shellScript = (text: Word): Intent => ({ kind: "script", source: { text }, args: [], dialect: "bash" });

export const readFile = (path: Word): Intent[] => (textOf(path) === "-" ? [] : [{ kind: "read", path }]);

/** Reads the file whose name follows the marker. A word that is not known as far as `settled` could name any. */
function readMarked(word: Word, marker: RegExp, settled: RegExp): Intent[] {
  const start = startOf(word);
  const length = marker.exec(start)?.[0].length;
  if (length !== undefined) return readFile(dropStart(word, length));
  const isText = word.kind === "known" || settled.test(start) || (word.kind === "unknown" && word.token);
  return isText ? [] : readFile(unknownWord(word.text));
}

/** A form field may go on to name several files, and a type: `name=@a,b;type=text/plain`. */
function readField(word: Word): Intent[] {
  if (/;\s*headers=[@<]/i.test(word.text)) return readFile(unknownWord(word.text));
  return readMarked(word, /^[^=@]*(?:@|=[@<])/, /=./).flatMap((intent) => {
    const names = intent.kind === "read" ? textOf(intent.path) : undefined;
    if (names === undefined) return [intent];
    const pieces = names.split(",").map((piece) => piece.split(";", 1)[0]?.replaceAll('"', "").trim() ?? "");
    return [...new Set([names, ...pieces])].flatMap((name) => readFile(known(name)));
  });
}

/** What one word asks for in a role. The roles that take all further words are read by `commandIntents`. */
export function intentsOfRole({ role, word, unlessPiped }: CastWord, { filter }: Settled): Intent[] {
  switch (role) {
    case "text":
    case undefined:
      return [];
    case "read":
    case "code-file":
      return readFile(word);
    case "list":
    case "write":
    case "delete":
    case "own":
    case "chdir":
      return [{ kind: role, path: word }];
    case "list-tree":
      return [{ kind: "list", path: word, recursive: true }];
    case "read-tree":
      return [{ kind: "read", path: word, recursive: true, followsLinks: filter.followsLinks }];
    case "write-tree":
      return [{ kind: "write", path: word, recursive: true }];
    case "delete-tree":
      return [{ kind: "delete", path: word, recursive: true }];
    case "own-tree":
      return [{ kind: "own", path: word, recursive: true, followsLinks: filter.followsLinks }];
    case "search":
      return textOf(word) === "-" ? [] : [{ kind: "search", root: word, filter, unlessPiped }];
    case "output":
      return textOf(word) === "-" ? [] : [{ kind: "write", path: word }];
    case "append":
      return [{ kind: "write", path: word, keeps: true }];
    case "edit":
      return [...readFile(word), { kind: "write", path: word }];
    case "data":
      return readMarked(word, /^@/, /./);
    case "field":
      return readField(word);
    case "jq":
      return readJqFilter(word);
    case "fetch":
    case "send":
      return [{ kind: role, url: word }];
    case "script":
      return [shellScript(word)];
    default:
      return [];
  }
}

/** The command that the operands spell, from the first one in such a role. */
export function commandIntents(cast: readonly CastWord[], behaviour: Settled): Intent[] {
  const start = cast.findIndex(({ role }) => role === "command" || role === "command-line");
  if (start < 0) return [];
  const argv = cast.slice(start).map(({ word }) => word);
  if (cast[start]?.role === "command-line") return [shellScript(joinWords(argv))];
  return [behaviour.does.includes("run") ? { kind: "exec", argv, runner: true } : { kind: "exec", argv }];
}
