const MARK = "[redacted]";

/** Secrets that are known by their shape: how each starts, and what follows. */
const SHAPES: readonly (readonly [start: string, rest: string])[] = [
  [
    "-----BEGIN ",
    String.raw`[A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:(?:\s|\\n){1,20}(?:[\w+/=]{16,}|(?:Proc-Type|DEK-Info): [\w,-]+)){0,500}(?:(?:\s|\\n){0,20}(?:[\w+/=]{1,80}(?:\s|\\n){1,20}){0,2}-----END [A-Z ]{0,50}-----)?`,
  ],
  [
    String.raw`\b(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|hf_|dop_v1_|dp\.(?:st|pt|sa)\.|shp(?:at|ss)_|sbp_|lin_api_|hvs\.|whsec_|gsk_|xai-|sallyport_)`,
    String.raw`(?=[\w.-]{0,80}[A-Z\d])[\w.-]{16,}`,
  ],
  [String.raw`\b(?:sk-|[sr]k_(?:live|test)_|xox[abeprs]-|xapp-)`, String.raw`[\w-]{12,}`],
  [String.raw`\b(?:AKIA|ASIA)`, String.raw`[A-Z\d]{16}\b`],
  [String.raw`\bAIza`, String.raw`[\w-]{30,}`],
  [String.raw`\bya29\.`, String.raw`[\w.-]{20,}`],
  [String.raw`\bSG\.`, String.raw`[\w-]{16,}\.[\w-]{16,}`],
  [String.raw`\beyJ`, String.raw`[\w-]{8,}\.[\w-]{8,}\.[\w-]*`],
  [String.raw`\b0x`, String.raw`[\da-fA-F]{64}\b`],
  [String.raw`\b[xtyz]prv`, "[1-9A-HJ-NP-Za-km-z]{100,}"],
  [String.raw`\bAGE-SECRET-KEY-`, String.raw`\w+`],
  [String.raw`(?<=hooks\.slack\.com/services/)`, String.raw`[\w/]+`],
];
const SHAPED = new RegExp(SHAPES.map((shape) => shape.join("")).join("|"), "g");

const NAME = String.raw`(?:token|secret|passw(?:or)?d|passphrase|credentials?|mnemonic|(?:api|access|private|secret|signing|encryption|master|license)[_-]?key|_(?:key|pass|pwd|pat|auth))(?:[_-]\w{1,20})?`;
const VALUE = String.raw`(?:"(?!\$)(?:[^"\n\x60$]|\$(?!\())+"|'[^'\n]+'|(?![$<(\[-])[^\s"'&;|,()}\\\x60<>]+)`;

/** Secrets that are known by what stands before them, which the first group keeps. */
const LABELLED: readonly RegExp[] = [
  /(\b(?:authorization|cookie|x-api-key|x-auth-token|private-token)["']?\s{0,3}:\s{0,3}["']?(?:(?:bearer|basic|token) )?)(?!\$|(?:bearer|basic|token) )[^\s"'`(]+/gi,
  /(\bbearer )(?!\$)[\w.~+/=-]{12,}/gi,
  /(:\/\/[^\s/:@]{0,100}:)(?!\$)[^\s/@]{1,300}(?=@)/g,
  /((?:^|\s)(?:-u|--user)[ =]["']?[^\s:"']{1,100}:)(?![$\d]+(?:\s|$)|\$)[^\s"']+/g,
  /(\b(?:mysql\w*|mariadb|sshpass|(?:docker|podman) login)\b[^\n|;&]{0,200}?\s-p ?)(?![-$])[^\s]+/g,
  new RegExp(`(${NAME}(?:=|["']\\s?:\\s?|: (?=\\S*\\d)))${VALUE}`, "gi"),
  new RegExp(`(\\s--?[\\w-]{0,30}(?:token|secret|password|passphrase|api-?key|private-key) )${VALUE}`, "gi"),
];

/** Cheap tests that spare most text, and most hooks, the compiling of the patterns above. */
const MAYBE_SHAPED = new RegExp(SHAPES.map(([start]) => start).join("|"));
const MAYBE_LABELLED =
  /token|secret|pass|cred|mnemonic|key|auth|bearer|cookie|_pwd|_pat|:\/\/|\s-?-u|mysql|mariadb|login/i;

/** Replaces tokens, keys and passwords. It goes by shape and label, so a secret with neither gets through. */
export function redact(text: string): string {
  const shaped = MAYBE_SHAPED.test(text) ? text.replace(SHAPED, MARK) : text;
  if (!MAYBE_LABELLED.test(shaped)) return shaped;
  return LABELLED.reduce((result, pattern) => result.replace(pattern, `$1${MARK}`), shaped);
}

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
      typeof item === "string" && SECRET_FIELD.test(key) ? MARK : redactData(item),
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
