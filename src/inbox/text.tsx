// Whatever an agent may have written reaches the page through these, and only ever as text nodes.
import type { ComponentChildren, JSX } from "preact";
import { counted, visible } from "../model/text.js";

interface Props {
  readonly text: string;
}

const SPELLED_OUT = /((?:\\u\{[\da-f]+\})+)/;
/** Enough blank space to pass for the end of the text. */
const PADDING = /([ \t\n]{80,}|\n(?:[ \t]*\n){4,})/;

/** `pattern` has one group, so that the odd pieces are its matches. */
const weave = (
  text: string,
  pattern: RegExp,
  match: (piece: string) => ComponentChildren,
  rest: (piece: string) => ComponentChildren,
): ComponentChildren[] => text.split(pattern).map((piece, index) => (index % 2 === 1 ? match(piece) : rest(piece)));

const marked = (shown: string): ComponentChildren =>
  weave(shown, SPELLED_OUT, (piece) => <mark title="A character that would not show">{piece}</mark>, String);

const laidOut = (text: string): ComponentChildren => marked(text.replace(/[^\n\t]+/g, visible));

function padding(blank: string): JSX.Element {
  const breaks = blank.split("\n").length - 1;
  return (
    <>
      <mark class="padding">
        {breaks > 1 ? counted(breaks, "line break") : counted(blank.length - breaks, "space")}
      </mark>
      {breaks > 0 && "\n"}
    </>
  );
}

export const Text = ({ text, title }: Props & { readonly title?: string }): JSX.Element => (
  <bdi title={title && visible(title)}>{marked(visible(text))}</bdi>
);

export const Code = ({ text }: Props): JSX.Element => <code>{marked(visible(text))}</code>;

/** Keeps line breaks and tabs. A long run of blank space is named, so that nothing can lie out of sight behind it. */
export const Source = ({ text }: Props): JSX.Element => <code>{weave(text, PADDING, padding, laidOut)}</code>;

/** One of the gate's sentences, which may quote a command in backticks. */
export function Sentence({ text }: Props): JSX.Element {
  const [, before = text, command, after = ""] = /^([^`]*)`(.+)`([^`]*)$/.exec(text) ?? [];
  return (
    <span class="sentence">
      {marked(visible(before))}
      {command && <Code text={command} />}
      {marked(visible(after))}
    </span>
  );
}
