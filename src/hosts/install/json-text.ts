// Edits to a person's JSON file that leave every other byte as it was, comments and layout included.
import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";

/** Text that was put in, and nothing taken out, so cutting it gives back what was there. */
export interface Span {
  readonly offset: number;
  readonly length: number;
}

export interface Edited {
  readonly text: string;
  /** In the order in which they were put in. */
  readonly added: readonly Span[];
}

export const insertText = ({ text, added }: Edited, offset: number, content: string): Edited => ({
  text: text.slice(0, offset) + content + text.slice(offset),
  added: [...added, { offset, length: content.length }],
});

export const cutSpans = (text: string, spans: readonly Span[]): string =>
  spans.reduceRight((rest, { offset, length }) => rest.slice(0, offset) + rest.slice(offset + length), text);

/** A byte order mark is read as a blank, so that offsets hold. */
const readable = (text: string): string => text.replace(/^\uFEFF/, " ");

export interface Syntax {
  readonly comments: boolean;
  readonly trailingCommas: boolean;
}

/** The first mistake in `text`, with its line. A file with nothing in it has none. */
export function syntaxError(text: string, { comments, trailingCommas }: Syntax): string | undefined {
  const errors: ParseError[] = [];
  const options = { disallowComments: !comments, allowTrailingComma: trailingCommas, allowEmptyContent: true };
  parseTree(readable(text), errors, options);
  const [first] = errors;
  if (!first) return undefined;
  const before = text.slice(0, first.offset);
  const name = printParseErrorCode(first.error);
  const isTrailingComma =
    !trailingCommas &&
    /^[\]}]/.test(text.slice(first.offset)) &&
    !syntaxError(text, { comments: true, trailingCommas: true });
  const words = name.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  const what = name === "InvalidCommentToken" ? "a comment" : isTrailingComma ? "a trailing comma" : words;
  return `${what} at line ${before.split("\n").length}`;
}

export const treeOf = (text: string): Node | undefined => parseTree(readable(text), [], { allowTrailingComma: true });

/** Where a key is given twice, hosts take the last. */
export const memberOf = (node: Node | undefined, key: string): Node | undefined =>
  node?.type === "object"
    ? node.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1]
    : undefined;

const endOf = ({ offset, length }: Node): number => offset + length;

export const lineEndOf = (text: string): string => (text.includes("\r\n") ? "\r\n" : "\n");

const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";

/** The offset of the comma that comes next after `offset`, past blanks and comments, if a comma does. */
function commaAfter(text: string, offset: number): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** Adds a last item to an array, or with `key` a last member to an object, in the file's own style. */
export function append(edited: Edited, container: Node, value: unknown, key?: string): Edited {
  const { text } = edited;
  const eol = lineEndOf(text);
  const unit = /^([ \t]+)"/m.exec(text)?.[1] ?? "  ";
  const outer = indentAt(text, container.offset);
  const item = `${key === undefined ? "" : `${JSON.stringify(key)}: `}${JSON.stringify(value, null, unit)}`;
  const lines = `\n${item}`.replaceAll("\n", eol + outer + unit);
  const close = endOf(container) - 1;
  const end = text.slice(0, close).trimEnd().length;
  const last = container.children?.at(-1);
  if (!last) return insertText(edited, end, text.slice(end, close).includes("\n") ? lines : lines + eol + outer);
  if (commaAfter(text, endOf(last)) !== undefined) return insertText(edited, end, `${lines},`);
  return insertText(insertText(edited, end, lines), endOf(last), ",");
}

/** Takes out an item, or the member that has this value, with its comma. */
export function remove(text: string, value: Node): string {
  const node = value.parent?.type === "property" ? value.parent : value;
  const siblings = node.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(node) - 1];
  const comma = commaAfter(text, endOf(node)) ?? (previous && commaAfter(text, endOf(previous)));
  // The line break before it goes too, unless that would join what follows to a comment.
  const endsLine = /^[ \t]*,?[ \t]*\r?\n/.test(text.slice(endOf(node)));
  const before = text.slice(0, node.offset).trimEnd();
  const start = endsLine || !/\/\/.*$/.test(before) ? before.length : node.offset;
  const spans = [
    { offset: start, length: endOf(node) - start },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1 }]),
  ];
  return cutSpans(
    text,
    spans.sort((a, b) => a.offset - b.offset),
  );
}
