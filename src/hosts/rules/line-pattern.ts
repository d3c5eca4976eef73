import type { Wildcard } from "../../model/wildcard.js";

/** One simple command in a pattern for a whole line. */
export interface Stage {
  readonly words: readonly Wildcard[];
  /** The files that it redirects from and to. */
  readonly redirects: readonly { readonly writes: boolean; readonly target: Wildcard }[];
  /** Assignments or shell keywords stood before its words. */
  readonly prefixed: boolean;
  readonly piped: boolean;
}

export interface LinePattern {
  readonly stages: readonly Stage[];
  /** It has an operator, a redirection or a line break. */
  readonly compound: boolean;
  /** A variable or a substitution was replaced by a star. */
  readonly expands: boolean;
  /** A quote is opened and not closed. */
  readonly unbalanced: boolean;
}

const EXPANSION = String.raw`\$\([^)]*\)?|\`[^\`]*\`?|\$\{[^}]*\}?|\$\w+`;
const WORD_PART = String.raw`\\.|'[^']*'?|"(?:\\.|[^"\\])*"?|${EXPANSION}`;
const TOKEN = new RegExp(String.raw`\d?[<>]&[\d-]|[\d&]?>>?\|?|<+|[;&|\n()]+|(?:${WORD_PART}|[^\s;&|<>()])+`, "gs");
/** Rules meet other variables by their values. These are never expanded, so rules meet them as they were written. */
const SECRET_VARIABLE = /^\$\{?\w*(?:KEY|TOKEN|SECRET|PASSW|CREDENTIAL)/;
const KEYWORD = /^(?:[!{}]|if|then|elif|else|fi|while|until|do|done|esac|__NEW_LINE_\w*)$/;

export const isStar = (word: Wildcard): boolean => word.length > 1 && word.every((piece) => piece === "");

/** Removes quoting. A star is a wildcard even inside quotes, since hosts match the line as text. */
function readWord(token: string, home: string): Wildcard {
  const pieces = [""];
  const add = (text: string): void => {
    pieces[pieces.length - 1] += text;
  };
  let quote = "";
  for (const { 0: part, index } of token.matchAll(new RegExp(String.raw`\\.|${EXPANSION}|\*+|.`, "gs"))) {
    if (part[0] === "*") pieces.push("");
    else if (part === quote) quote = "";
    else if (quote === "" && (part === "'" || part === '"')) quote = part;
    else if (part[0] === "\\" && part.length > 1)
      add(quote === "" || part === "\\*" || (quote === '"' && /["$`\\]/.test(part.slice(1))) ? part.slice(1) : part);
    else if (quote === "'") add(part);
    else if (/^\$\{?HOME\}?$/.test(part) || (index === 0 && /^~(?:[/*]|$)/.test(token))) add(home);
    else if (SECRET_VARIABLE.test(part)) pieces.push(part, "");
    else if (/^(?:\$.|`)/s.test(part)) pieces.push("");
    else add(part);
  }
  return pieces.filter((piece, index) => piece !== "" || index === 0 || index === pieces.length - 1);
}

/** Cuts a pattern for a command line at its operators. It need not be valid shell: many are only the start of a line. */
export function readLinePattern(text: string, home: string): LinePattern {
  const stages: Stage[] = [];
  const start = (piped: boolean) => ({
    words: [] as Wildcard[],
    redirects: [] as Stage["redirects"][number][],
    prefixed: false,
    piped,
  });
  let stage = start(false);
  let redirect: string | undefined;
  let compound = false;
  for (const [token] of text.matchAll(TOKEN)) {
    if (/^[\d&]?[<>]/.test(token)) {
      compound = true;
      redirect = /&[\d-]$/.test(token) ? undefined : token;
    } else if (/^[;&|\n()]/.test(token)) {
      compound = true;
      stages.push(stage);
      stage = start(/^\|&?$/.test(token));
    } else if (redirect !== undefined) {
      if (!redirect.startsWith("<<")) stage.redirects.push({ writes: redirect !== "<", target: readWord(token, home) });
      redirect = undefined;
    } else if (stage.words.length === 0 && (KEYWORD.test(token) || /^\w+\+?=/.test(token))) stage.prefixed = true;
    else stage.words.push(readWord(token, home));
  }
  const unquoted = text.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs, "");
  const expands = /\$(?!\{?HOME\b)[\w({]|`/.test(text.replace(/\\.|("(?:\\.|[^"\\])*")|'[^']*'/gs, "$1"));
  return { stages: [...stages, stage], compound, expands, unbalanced: /['"]/.test(unquoted) };
}
