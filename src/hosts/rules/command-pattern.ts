import type { Decision, Scope } from "../../model/policy.js";
import { matchesWildcard, type Wildcard } from "../../model/wildcard.js";
import { escapeGlob } from "../../policy/match-path.js";
import { escapeWord } from "../../policy/wildcard.js";
import { isStar, readLinePattern, type Stage } from "./line-pattern.js";
import { HIDDEN, hidePasswords } from "./passwords.js";
import { omitted, restricts, type Translation, translated, withNote } from "./translation.js";

const DEBRIS = /^(?:#|__NEW_LINE_|(?:for|while|until|if|then|elif|else|fi|do|done|case|esac|EOF|[{}])(?:[\s;]|$))/;
const FORK_BOMB = /([\w:]+)\s*\(\)\s*\{\s*\1\s*\|\s*\1/;
const INTERPRETERS = ["sh", "bash", "zsh", "dash", "ksh", "fish", "python", "python3", "node", "perl", "ruby"];
/** Programs that are seldom what a rule about a pipeline is after. */
const BLAND = /^(?:cat|cd|echo|grep|head|printf|sort|tail|tee|wc)$/;
/** Each doubles the patterns that one rule becomes. */
const MAX_INNER_STARS = 3;

const commandScope = (pattern: string): Scope => ({ action: "command", pattern });

const spell = (word: Wildcard): string =>
  word.map((piece) => (piece === "" && word.length > 1 ? "" : escapeWord(piece))).join("*");
const join = (words: readonly string[]): string =>
  words.filter((word, index) => word !== "*" || words[index - 1] !== "*").join(" ");

/** A host's star runs across words and a policy's stays inside one, so a star at a word's edge gets a lone one beside it. */
function withEdges(word: Wildcard): string[] {
  if (isStar(word)) return ["*"];
  const starred = word.length > 1;
  return [...(starred && word[0] === "" ? ["*"] : []), spell(word), ...(starred && word.at(-1) === "" ? ["*"] : [])];
}

/** The ways to read a word whose inner stars may each stay in it or cross into later words. */
function readings(word: Wildcard, cuts: number): Wildcard[][] {
  const at = word.findIndex((piece, index) => index > 0 && piece !== "" && word[index - 1] !== "");
  if (at === -1) return [[word]];
  const head = word.slice(0, at);
  if (cuts === 0) return [[[...head, ""]]];
  return readings(["", ...word.slice(at)], cuts - 1).flatMap(([first = [], ...rest]) => [
    [[...head, ...first.slice(1)], ...rest],
    [[...head, ""], first, ...rest],
  ]);
}

/** In `psql *DROP TABLE*` the words between the stars are most likely one quoted argument. */
function asOneArgument(words: readonly Wildcard[]): Wildcard[][] {
  const first = words.findIndex((word) => word[0] === "" && word.length > 1);
  const last = words.findLastIndex((word) => word.at(-1) === "" && word.length > 1);
  const inner = words.slice(first, last + 1);
  if (first === -1 || last <= first || inner.find((word) => !isStar(word))?.[0]?.startsWith("-")) return [];
  const joined = inner.reduce((left, [head = "", ...tail]) => [
    ...left.slice(0, -1),
    `${left.at(-1)} ${head}`,
    ...tail,
  ]);
  return [[...words.slice(0, first), joined, ...words.slice(last + 1)]];
}

function restrictingPatterns(words: readonly Wildcard[]): string[] {
  return [words, ...asOneArgument(words)].flatMap((each) =>
    each
      .reduce<Wildcard[][]>(
        (lines, word) => {
          const options = readings(word, Math.max(0, MAX_INNER_STARS - Math.ceil(Math.log2(lines.length))));
          return lines.flatMap((line) => options.map((option) => [...line, ...option]));
        },
        [[]],
      )
      .map((line) => join(line.flatMap(withEdges))),
  );
}

/** Before further words a host's lone star needs at least one word, which `**` stands for. */
const allowingPattern = (words: readonly Wildcard[]): string =>
  join(words.flatMap((word, index) => (isStar(word) && index < words.length - 1 ? ["**", "*"] : withEdges(word))));

function translateAllow(text: string, home: string): Translation {
  if (DEBRIS.test(text)) return omitted("debris", "it is a piece of a longer script");
  if (hidePasswords(text) !== text) return omitted("secret", "it holds a value that may be a password");
  const { stages, compound, expands, unbalanced } = readLinePattern(text, home);
  const [stage] = stages;
  if (unbalanced || !stage) return omitted("debris", "its quotes do not match");
  if (compound) return omitted("wider", "it allows one whole line, and a rule would allow each command in any line");
  if (stage.words.length === 0) return omitted("needless", "an assignment needs no rule");
  if (stage.prefixed) return omitted("wider", "a rule would also allow the command without its variables");
  if (expands) return omitted("wider", "it depends on a variable or a substitution");
  if (/^(?:[A-Z][a-z]+-[A-Z]\w+|findstr)$/.test(stage.words[0]?.[0] ?? ""))
    return omitted("not-understood", "it is a Windows command");
  return translated([commandScope(allowingPattern(stage.words))]);
}

const programOf = ({ words }: Stage): string => words.find((word) => !isStar(word))?.join("") ?? "";
const saysLittle = (stage: Stage): boolean => BLAND.test(programOf(stage)) && stage.words.slice(1).every(isStar);

/** A relative target was matched as text, and so in any directory. */
function redirectScopes({ redirects }: Stage, home: string): Scope[] {
  return redirects
    .filter(({ target }) => !isStar(target) && target.join("") !== "/dev/null")
    .map(({ writes, target }) => {
      const path = target
        .map(escapeGlob)
        .join("*")
        .replace(/^(?!\/)(?:\.\.?\/)*/, "/**/");
      const pattern = path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
      return { action: writes ? "write_file" : "read_file", pattern };
    });
}

/** After a pipe, an interpreter is meant as what runs its input, and not in its every use. */
function stagePatterns({ words, piped }: Stage): string[] {
  const [program = [], ...others] = words.filter((word) => !isStar(word));
  const meant = piped && others.length === 0 ? INTERPRETERS.filter((name) => matchesWildcard(program, name)) : [];
  if (meant.length === 0) return restrictingPatterns(words);
  const takesMore = words.at(-1)?.at(-1) === "";
  return meant.flatMap((name) => {
    const forms = takesMore ? ["-", "/dev/stdin", ...(name.endsWith("sh") ? ["-s"] : [])] : [];
    return [name, ...forms.map((form) => `${name} ${form} *`)];
  });
}

/** Whether text that is no option follows a star, as in `psql *DROP*`. A host finds that anywhere in the line. */
const seeksText = ({ words, piped }: Stage): boolean =>
  !(piped && words.length === 1) && /\* ?[^-* ]/.test(words.map((word) => word.join("*")).join(" "));

/** A line is refused when any one of its commands is, so restricting the most telling one is enough. */
function translateRestriction(text: string, home: string): Translation {
  if (FORK_BOMB.test(text)) return omitted("needless", "fork bombs are always denied");
  const hidden = hidePasswords(text);
  const { stages, compound, expands } = readLinePattern(hidden.replaceAll(HIDDEN, "*"), home);
  const files = stages.flatMap((stage) => redirectScopes(stage, home));
  if (files.length > 0) return translated(files, "it now holds for that file, by any route");
  if (/^[* ]+$/.test(text)) return translated([commandScope("*")]);
  const named = stages.filter((stage) => programOf(stage) !== "");
  const stage = named.findLast((each) => !saysLittle(each)) ?? named.at(-1);
  if (!stage) return omitted("not-understood", "it names shell syntax, and no command or file");
  const broader = compound || expands || stage.prefixed || hidden !== text;
  const note = broader ? "a rule names one command, so this holds in more lines than before" : undefined;
  const translation = translated(stagePatterns(stage).map(commandScope), note);
  return seeksText(stage)
    ? withNote(
        translation,
        "its text is found in a command's words, and no longer in a redirection, a here-document or an assignment",
      )
    : translation;
}

/** Translates a pattern for the text of a command line, in which `*` is any text and a final ` *` may be nothing. */
export const translateCommand = (text: string, decision: Decision, home: string): Translation =>
  restricts(decision) ? translateRestriction(text, home) : translateAllow(text, home);
