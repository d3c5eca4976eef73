// What a secret looks like, and what plainly is none.

export interface Shape {
  /** Patterns for how it starts, and for what follows. */
  readonly start: string;
  readonly rest: string;
  /** What stands before it, where `start` only looks back at that. A search that looks back at every place is three times slower. */
  readonly label?: string;
  /** Everyday work also prints harmless values of this shape, such as a transaction's hash or a test user's session. */
  readonly isCommon?: true;
}

const SLACK_HOOK = String.raw`hooks\.slack\.com/services/`;

export const SHAPES: readonly Shape[] = [
  {
    start: "-----BEGIN ",
    rest: String.raw`[A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:(?:\s|\\n|(?<=\n)-(?=[\w+/]|-{5}END)){1,20}(?:[\w+/=]{16,}|(?:Proc-Type|DEK-Info): [\w,-]+)){0,500}(?:(?:\s|\\n|(?<=\n)-(?=[\w+/]|-{5}END)){0,20}(?:[\w+/=]{1,80}(?:\s|\\n|(?<=\n)-(?=[\w+/]|-{5}END)){1,20}){0,2}\+?-----END [A-Z ]{0,50}-----)?`,
  },
  {
    start: String.raw`\b(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|hf_|dop_v1_|dp\.(?:st|pt|sa)\.|shp(?:at|ss)_|sbp_|sb_secret_|lin_api_|hvs\.|whsec_|gsk_|xai-|sallyport_)`,
    rest: String.raw`(?=[\w.-]{0,80}[A-Z\d])(?!config_|package_)[\w.-]{16,}`,
  },
  { start: String.raw`\b(?:sk-(?:proj-|ant-)?)`, rest: String.raw`(?=[\w-]{0,80}[A-Z\d])[\w-]{12,}` },
  { start: String.raw`\b(?:[sr]k_(?:live|test)_|xox[abeprs]-|xapp-)`, rest: String.raw`[\w-]{12,}` },
  { start: String.raw`\b(?:AKIA|ASIA)`, rest: String.raw`[A-Z\d]{16}\b` },
  { start: String.raw`\bAIza`, rest: String.raw`[\w-]{30,}` },
  { start: String.raw`\bya29\.`, rest: String.raw`[\w.-]{20,}` },
  { start: String.raw`\bSG\.`, rest: String.raw`[\w-]{16,}\.[\w-]{16,}` },
  { start: String.raw`\beyJ`, rest: String.raw`[\w-]{8,}\.[\w-]{8,}\.[\w-]*`, isCommon: true },
  { start: String.raw`\b0x`, rest: String.raw`[\da-fA-F]{64}\b`, isCommon: true },
  { start: String.raw`\b[xtyz]prv`, rest: "[1-9A-HJ-NP-Za-km-z]{100,}" },
  { start: String.raw`\bAGE-SECRET-KEY-`, rest: String.raw`\w+` },
  { label: SLACK_HOOK, start: `(?<=${SLACK_HOOK})`, rest: String.raw`[\w/]+` },
];

export const patternOf = (shapes: readonly Shape[]): string => shapes.map(({ start, rest }) => start + rest).join("|");

const SHAPED = new RegExp(patternOf(SHAPES));
/** A cheap test that spares most text, and most hooks, the compiling of the whole pattern. */
const MAYBE_SHAPED = new RegExp(SHAPES.map(({ label, start }) => label ?? start).join("|"));

export const holdsShapedSecret = (text: string): boolean => MAYBE_SHAPED.test(text) && SHAPED.test(text);

/** Holds a long run of letters and digits that no person would have chosen as a word, or is a UUID. */
export const looksRandom = (text: string): boolean =>
  /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i.test(text) ||
  (text.match(/[a-z\d+_-]{16,}/gi) ?? []).some(
    (run) => (run.match(/[a-z]\d|\d[a-z]|[a-z\d][A-Z]|[A-Z]\d/g) ?? []).length >= 4,
  );

const SWITCH =
  /^(?:true|false|yes|no|on|off|0|1|null|none|undefined|enabled|disabled|optional|required|always|never)$/i;
/** Names that hold a word such as "token", and are about one or use the word in another sense. */
const ABOUT_A_SECRET =
  /[_-](?:ttl|expiry|expires(?:[_-]in)?|expiration|timeout|lifetime|length|size|limit|count|rounds|port|host|file|path|dir|mode|type|name|header|method|provider|algorithm|store|backend)$|(?:^|[_-])(?:sort|primary|foreign|cache|partition|idempotency|public|publishable)[_-]key$|(?:^|[_-])max[_-].*tokens?$/i;

/** Whether the value is plainly no secret, although its name has the sound of one. */
export const isMereSetting = (name: string, value: string): boolean =>
  SWITCH.test(value) || (ABOUT_A_SECRET.test(name) && !looksRandom(value));
