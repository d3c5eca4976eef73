import { holdsShapedSecret, isMereSetting, patternOf, SHAPES } from "./secret-shapes.js";

export const MARK = "[redacted]";

const SHAPED = new RegExp(patternOf(SHAPES), "g");

const NAME = String.raw`(?:token|secret|passw(?:or)?d|passphrase|credentials?|mnemonic|(?:api|access|private|secret|signing|encryption|master|license)[_-]?key|_(?:key|pass|pwd|pat|auth))(?:[_-]\w{1,20})?`;
/** A quote with a blank or an operator after it closes a word, as in `grep "TOKEN=" .env && echo "found"`. */
const VALUE = String.raw`(?!["'][;|&]{0,2}\s)(?:"(?!\$)(?:[^"\n\x60$]|\$(?!\())+"|'[^'\n]+'|(?![$<(\[-])[^\s"'&;|,()}\\\x60<>]+)`;

/** Secrets that are known by what stands before them, which the first group keeps. */
const LABELLED: readonly RegExp[] = [
  /(\b(?:authorization|cookie|x-api-key|x-auth-token|private-token)["']?\s{0,3}:\s{0,3}["']?(?:(?:bearer|basic|token) )?)(?!\$|(?:bearer|basic|token) )[^\s"'`(]+/gi,
  /(\bbearer )(?!\$)[\w.~+/=-]{12,}/gi,
  /(:\/\/[^\s/:@]{0,100}:)(?!\$)[^\s/@]{1,300}(?=@)/g,
  /((?:^|\s)(?:-u|--user)[ =]["']?[^\s:"']{1,100}:)(?![$\d]+(?:\s|$)|\$)[^\s"']+/g,
  /(\b(?:mysql\w*|mariadb|sshpass|(?:docker|podman) login)\b[^\n|;&]{0,200}?\s-p ?)(?![-$])[^\s]+/g,
  /(\b(?:(?:alter|create)\s+(?:user|role|login)\b[^;]{0,200}?\bpassword\s*=?|identified\s+(?:with\s+\w+\s+)?by|set\s+password\b[^;=]{0,100}=)\s*(?:password\()?[EN]?(?:\\?['"]){1,5})(?!\$\w)[^'"\\\n`]+/gi,
  new RegExp(`(${NAME}(?:=|["']\\s?:\\s?|: (?=\\S*\\d)))${VALUE}`, "gi"),
  new RegExp(`(\\s--?[\\w-]{0,30}(?:token|secret|password|passphrase|api-?key|private-key) )${VALUE}`, "gi"),
];

/** A cheap test that spares most text, and most hooks, the compiling of the patterns above. */
const MAYBE_LABELLED =
  /token|secret|pass|cred|mnemonic|key|auth|bearer|cookie|identified|_pwd|_pat|:\/\/|\s-?-u|mysql|mariadb|login/i;

/** As `redact`, with what `mark` makes of each value in its place. A mark must start with `[redacted`. */
export function redactWith(text: string, mark: (value: string) => string): string {
  const shaped = holdsShapedSecret(text) ? text.replace(SHAPED, (value) => mark(value)) : text;
  if (!MAYBE_LABELLED.test(shaped)) return shaped;
  const replace = (whole: string, label: string, at: number, all: string): string => {
    const value = whole.slice(label.length);
    const name = /([\w-]+)["'\s]*[=: ]\s*$/.exec(all.slice(Math.max(0, at - 40), at + label.length))?.[1] ?? "";
    const isPlain = value.startsWith("[redacted") || isMereSetting(name, value.replace(/^["']|["']$/g, ""));
    // What looks like a quoted value may be the commands between two quoted words, which a person must see.
    const end = /\s/.test(value) ? value.search(/[;|&]|$/) : value.length;
    return isPlain ? whole : label + mark(value.slice(0, end)) + value.slice(end);
  };
  return LABELLED.reduce((result, pattern) => result.replace(pattern, replace), shaped);
}

/** Replaces tokens, keys and passwords. It goes by shape and label, so a secret with neither gets through. */
export const redact = (text: string): string => redactWith(text, () => MARK);

const SECRET_FIELD =
  /(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie|mnemonic|seed(?:_?phrase)?|(?:api|access|private|secret|signing)[_-]?key)$/i;

/** Redacts every string in JSON data, and whole fields whose names say that they are secret. */
export function redactData(value: unknown): unknown {
  if (typeof value === "string") return redact(value);
  if (Array.isArray(value))
    return value.map((item, index) => (typeof item === "string" ? redactWord(value, item, index) : redactData(item)));
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key,
      typeof item === "string" && SECRET_FIELD.test(key) && !isMereSetting(key, item) ? MARK : redactData(item),
    ]),
  );
}

/** In a list of arguments, the label of a secret is the program or the option before it. */
function redactWord(words: readonly unknown[], word: string, index: number): string {
  const alone = redact(word);
  const before = words[index - 1];
  const label = typeof before === "string" && before.startsWith("-") ? ` ${before}` : "";
  if (index === 0 || (label === "" && !word.startsWith("-"))) return alone;
  return redact(`${String(words[0])}${label} ${word}`).endsWith(alone) ? alone : MARK;
}
