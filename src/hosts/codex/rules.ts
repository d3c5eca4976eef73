import type { Decision } from "../../model/policy.js";
import { shellQuote } from "../../model/text.js";
import { translateCommand } from "../rules/command-pattern.js";
import { combined, type ForeignRule, omitted, restricts, type Translation, translated } from "../rules/translation.js";
import { type Literal, readCalls, type StarlarkCall } from "./starlark.js";

export interface CodexRule extends ForeignRule {
  /** The starts of commands that it matches, word for word. Empty where they cannot be read. */
  readonly prefixes: readonly (readonly string[])[];
}

const DECISIONS: ReadonlyMap<unknown, Decision> = new Map([
  ["allow", "allow"],
  ["prompt", "ask"],
  ["forbidden", "deny"],
  ["deny", "deny"],
]);
const MAX_PREFIXES = 256;

/** Each list in a pattern is a choice of words. Undefined where it is malformed, or the choices are too many. */
function prefixesOf(pattern: Literal | undefined): string[][] | undefined {
  if (!Array.isArray(pattern) || pattern.length === 0) return undefined;
  let prefixes: string[][] = [[]];
  for (const item of pattern) {
    const choices: Literal[] = [item].flat();
    if (!choices.every((choice) => typeof choice === "string")) return undefined;
    prefixes = prefixes.flatMap((prefix) => choices.map((choice) => [...prefix, choice]));
    if (prefixes.length === 0 || prefixes.length > MAX_PREFIXES) return undefined;
  }
  return prefixes;
}

function translatePrefix(words: readonly string[], decision: Decision, home: string): Translation {
  const [shell = "", option = "", script] = words;
  if (script !== undefined && /(?:^|\/)(?:ba|z)?sh$/.test(shell) && /^-l?c$/.test(option)) {
    return restricts(decision)
      ? translateCommand(script, decision, home)
      : omitted("wider", "it allows one whole script, and a rule would allow each command in any script");
  }
  // Rules meet a command after the shell has expanded it, so a restriction on `~` or `*` must follow suit.
  const spell = (word: string): string => {
    if (!restricts(decision)) return shellQuote(word).replaceAll("*", "\\*");
    return /^(?:~|\$HOME)(?:\/[\w./*-]*)?$/.test(word) ? word : shellQuote(word);
  };
  return translateCommand(`${words.map(spell).join(" ")} *`, decision, home);
}

function translate(
  { name, positional, named, isConditional }: StarlarkCall,
  decision: Decision,
  home: string,
): Translation {
  if (isConditional && !restricts(decision)) return omitted("not-understood", "it depends on the code around it");
  if (name === "network_rule") {
    const host = named.get("host") ?? positional[0];
    if (typeof host === "string") return translated([{ action: "read_url", pattern: host }]);
  }
  const prefixes = name === "prefix_rule" ? prefixesOf(named.get("pattern") ?? positional[0]) : undefined;
  if (!prefixes) return omitted("not-understood", "its pattern is not a plain list of words");
  return combined(prefixes.map((words) => translatePrefix(words, decision, home)));
}

/** Reads a Codex `.rules` file. Throws a `SyntaxError` where a string or a bracket is not closed. */
export function readCodexRules(source: string, home: string): CodexRule[] {
  return readCalls(source, ["prefix_rule", "network_rule"]).map((call): CodexRule => {
    const { name, positional, named, text } = call;
    const position = name === "prefix_rule" ? 1 : 2;
    const isGiven = named.has("decision") || positional.length > position;
    const decision = isGiven ? DECISIONS.get(named.get("decision") ?? positional[position]) : "allow";
    const pattern = named.get("pattern") ?? named.get("host") ?? positional[0];
    const words = Array.isArray(pattern) ? pattern.map((item) => [item].flat().join("|")).join(" ") : pattern;
    const reason = named.get("justification");
    return {
      // A decision that cannot be read may be a refusal, so it is reported among those.
      decision: decision ?? "deny",
      text: words === undefined ? text.replace(/(?<=\(\w+)=/, " = ") : `${name}(${words})`,
      translation: decision
        ? translate(call, decision, home)
        : omitted("not-understood", "its decision is not allow, prompt or forbidden"),
      prefixes: prefixesOf(pattern) ?? [],
      ...(typeof reason === "string" && { reason }),
    };
  });
}
