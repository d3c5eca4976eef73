// Masks secrets in a stream of output, wherever its chunks happen to end.
import { MARK } from "../../model/redact.js";
import { isMereSetting, looksRandom, patternOf, SHAPES } from "../../model/secret-shapes.js";
import { anyOf, escapeRegExp, openEnd } from "../../model/text-search.js";
import { toBytes } from "../../platform/bytes.js";
import { isDistinctive } from "../../policy/secret-values.js";
import { isSecretVariable } from "../../policy/secrets.js";

export interface Masked {
  /** Masked wherever they appear. */
  readonly values: readonly string[];
  /** Values that could also be ordinary words, each with its name. They are masked after it, and as a URL's password. */
  readonly words: readonly (readonly [name: string, value: string])[];
  /** Stand-ins have the shapes of secrets, and are shown. */
  readonly spared: readonly string[];
  /** False where a person let the model see a secret whose value is not known here. */
  readonly byShape: boolean;
}

type Span = readonly [start: number, end: number];

const ESCAPE = "\x1b";
/** What sets a colour, as grep and git write it into the middle of a line. */
const COLOUR = new RegExp(`${ESCAPE}\\[[\\d;:]*[mK]`, "g");
const UNFINISHED_COLOUR = new RegExp(`${ESCAPE}(?:\\[[\\d;:]{0,40})?$`);

const TOKEN_SHAPES = SHAPES.filter(({ isCommon }) => !isCommon);
const TOKEN = new RegExp(patternOf(TOKEN_SHAPES.filter(({ label }) => !label)), "g");
const LABELLED_TOKENS = TOKEN_SHAPES.flatMap(({ label, rest }) => (label ? new RegExp(`${label}(${rest})`, "g") : []));
/** A line of an env file, as it is or in a diff. */
const SETTING = /^[-+ ]?(?:export )?([A-Z][A-Z\d_]{1,80})=["']?([^\s"'$]{8,})/gm;
const URL_PASSWORD = /(:\/\/[^\s/:@]{0,100}:)([^\s/@$]{6,300})(?=@)/g;
/** The start of one of the three, at the very end. */
const UNFINISHED = new RegExp(
  `(?:${TOKEN_SHAPES.map(({ start }) => start).join("|")})[\\w./-]*$|^[-+ ]?(?:export )?\\w*(?:KEY|TOKEN|SECRET|PASS)\\w*=["']?\\S+$|://[^\\s/:@]*:(?!\\d*$)[^\\s/@]*$`,
);
const UNFINISHED_KEY = /^-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?![\s\S]*-----END [A-Z ]+-----)[\w\s+/=\\:,-]*$/;
const MAX_HELD = 16_384;
const CONTEXT = 200;
/** So little of a value may be shown when its rest is slow to come, since a prompt or a typed letter can look the same. */
const HARMLESS_START = 3;

/** In order, with those that overlap made one. */
function joined(spans: readonly Span[]): Span[] {
  const all: Span[] = [];
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    const last = all.at(-1);
    if (last && start < last[1]) all[all.length - 1] = [last[0], Math.max(last[1], end)];
    else all.push([start, end]);
  }
  return all;
}

export class Masker {
  private readonly values: readonly string[];
  private readonly known: RegExp;
  private readonly spared: readonly string[];
  /** Bytes, one to a character. */
  private held = "";
  /** The end of what has been passed on, as it was before masking. */
  private context = "\n";

  constructor(private readonly masked: Masked) {
    this.values = masked.values.map(toBytes);
    this.spared = masked.spared.map(toBytes);
    const words = masked.words.map(([name, value]) => {
      const [label, word] = [name, toBytes(value)].map(escapeRegExp);
      return `${word}(?:(?<=${label}["']? ?[=:] ?["']?${word})(?!\\w)|(?<=:${word})(?=@))`;
    });
    this.known = new RegExp([anyOf(this.values).source, ...words].join("|"), "g");
  }

  /** What can be shown now. The last line is held until it ends, or until `release`. */
  push(chunk: Buffer): Buffer {
    this.held += chunk.toString("latin1");
    return this.take((text) => {
      const line = text.lastIndexOf("\n") + 1;
      return Math.min(this.unfinishedFrom(text), text.length - line < MAX_HELD ? line : text.length - CONTEXT);
    });
  }

  /** For when the output pauses: all that is held, but for the start of a secret. */
  release(): Buffer {
    return this.take((text) => this.unfinishedFrom(text));
  }

  end(): Buffer {
    return this.take(undefined);
  }

  get isHolding(): boolean {
    return this.held !== "";
  }

  private unfinishedFrom(text: string): number {
    const open = openEnd(text, this.values);
    const starts = [text.length - open > HARMLESS_START ? open : text.length];
    if (this.masked.byShape) {
      const line = Math.max(text.lastIndexOf("\n") + 1, text.length - 1000);
      const key = text.lastIndexOf("-----BEGIN ");
      starts.push(line + (UNFINISHED.exec(text.slice(line))?.index ?? Infinity));
      if (key >= 0 && text.length - key < MAX_HELD && UNFINISHED_KEY.test(text.slice(key))) starts.push(key);
    }
    return Math.min(...starts);
  }

  private secretsIn(text: string): Span[] {
    const spansOf = (pattern: RegExp, pick: (match: RegExpExecArray) => string | false | undefined): Span[] =>
      [...text.matchAll(pattern)].flatMap((match): Span[] => {
        const [value, end] = [pick(match), match.index + match[0].length];
        return value ? [[end - value.length, end]] : [];
      });
    const known = spansOf(this.known, ([value]) => value);
    if (!this.masked.byShape) return known;
    const isSecretSetting = (name: string, value: string): boolean =>
      isSecretVariable(name) && !isMereSetting(name, value) && looksRandom(value) && !/^eyJ|:\/\/|^[~./]/.test(value);
    const shaped = [
      ...spansOf(TOKEN, ([value]) => (!value.endsWith("-----") || value.includes("-----END") ? value : false)),
      ...LABELLED_TOKENS.flatMap((pattern) => spansOf(pattern, ([, value]) => value)),
      ...spansOf(SETTING, ([, name = "", value = ""]) => isSecretSetting(name, value) && value),
      ...spansOf(URL_PASSWORD, ([, , value = ""]) => isDistinctive("PASSWORD", value) && value),
    ].filter(([start, end]) => !this.spared.some((standIn) => standIn.includes(text.slice(start, end))));
    return joined([...known, ...shaped]);
  }

  /** Passes on what is held, up to the place that `holdFrom` gives in the text without its colours. */
  private take(holdFrom: ((text: string) => number) | undefined): Buffer {
    const { held, context } = this;
    const whole = holdFrom
      ? held.slice(0, held.length - (UNFINISHED_COLOUR.exec(held.slice(-50))?.[0].length ?? 0))
      : held;
    const colours = [...whole.matchAll(COLOUR)];
    const text = context + (colours.length > 0 ? whole.replace(COLOUR, "") : whole);
    const spans = this.secretsIn(text).filter(([, end]) => end > context.length);
    const wanted = holdFrom?.(text) ?? text.length;
    const split = spans.find(([, end]) => end > wanted)?.[0] ?? wanted;
    const cut = Math.max(context.length, text.length - split > 4 * MAX_HELD ? text.length : Math.min(wanted, split));

    // Places are asked for in order. Each is moved past the colours that stand before it.
    let [passed, shift] = [0, -context.length];
    const placeOf = (index: number): number => {
      for (let next = colours[passed]; next && next.index <= index + shift; next = colours[++passed])
        shift += next[0].length;
      return index + shift;
    };
    let [shown, from] = ["", 0];
    for (const [start, end] of spans.filter((span) => span[1] <= cut)) {
      const [first, last] = [placeOf(Math.max(start, context.length)), placeOf(end)];
      shown += held.slice(from, first) + MARK + (held.slice(first, last).match(COLOUR)?.join("") ?? "");
      from = last;
    }
    const until = placeOf(cut);
    this.held = held.slice(until);
    this.context = text.slice(Math.max(0, cut - CONTEXT), cut);
    return Buffer.from(shown + held.slice(from, until), "latin1");
  }
}
