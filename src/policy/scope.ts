import { ACTIONS, type Action, type Scope } from "../model/policy.js";
import { parseBinding } from "./binding.js";
import { parseHostPattern } from "./match-host.js";
import { splitWords } from "./wildcard.js";

const MAX_PATTERN_LENGTH = 4096;
/** Glob matching backtracks, and its time grows as a power of this. */
const MAX_WILDCARDS = 4;

const TARGET_FAMILIES = ["push", "github", "gitlab", "docker", "kubernetes", "ssh", "database", "packages"];

const isAction = (text: string): text is Action => (ACTIONS as readonly string[]).includes(text);

/** Reads `action(pattern)`. The problem is a sentence for a person. */
export function parseScope(text: string): Scope | { readonly problem: string } {
  const [, name, inside] = /^([\w-]+)\s*\((.*)\)$/s.exec(text.trim()) ?? [];
  if (name === undefined || inside === undefined) {
    const comma = /^[\w-]+\(|^[^(]*\)$/.test(text.trim()) ? " In a [...] list, quote a rule that holds a comma." : "";
    return { problem: `"${text}" is not a rule. Write action(pattern), as in command(npm test *).${comma}` };
  }
  const action = name.toLowerCase();
  if (!isAction(action)) return { problem: `"${name}" is not an action. Use ${ACTIONS.join(", ")}.` };
  const pattern = inside.replace(/^\s+|(?<![\\\s])\s+$/g, "");
  const problem = problemWith(action, pattern);
  return problem === undefined ? { action, pattern } : { problem: `${text}: ${problem}` };
}

function problemWith(action: Action, pattern: string): string | undefined {
  if (pattern === "") return "the pattern is empty.";
  if (pattern.length > MAX_PATTERN_LENGTH) return `a pattern may have at most ${MAX_PATTERN_LENGTH} characters.`;
  switch (action) {
    case "read_file":
    case "write_file":
    case "use_file":
      return problemWithGlob(pattern);
    case "read_url":
    case "write_url":
      return parseHostPattern(pattern)
        ? undefined
        : "give a host with no path, as in example.com, *.example.com or localhost:5432.";
    case "send_secret":
      return parseBinding(pattern) ? undefined : "give a name and a host, as in STRIPE_KEY@api.stripe.com.";
    case "command":
    case "unconfined":
      if (/[^:\s]:\*$/.test(pattern) && !/\brun\b/.test(pattern))
        return 'for "any further words", end with a space and a star, not ":*".';
      return splitWords(pattern) ? undefined : "a quote is not closed.";
    case "change":
      if (!TARGET_FAMILIES.includes(pattern.split(/\s/, 1)[0] ?? ""))
        return `start with one of ${TARGET_FAMILIES.join(", ")}. "sallyport check" shows the rule for a command.`;
      return splitWords(pattern) ? undefined : "a quote is not closed.";
    case "mcp":
    case "tool":
      return undefined;
  }
}

function problemWithGlob(pattern: string): string | undefined {
  if (/^\$\{?HOME\b/.test(pattern)) return "variables are not expanded. Write ~ for the home directory.";
  if (/\\(?!x[89a-f][\da-f])[\w.]/.test(pattern)) return "separate folders with /, since \\ only escapes a wildcard.";
  if (/[*?].*\/\.\.(?:\/|$)/.test(pattern)) return '".." cannot follow a wildcard.';
  const segments = pattern.replace(/\\./gs, "").split("/");
  const crowded = segments.some((segment) => segment.split(/\*+/).length > MAX_WILDCARDS);
  const deep = segments.filter((segment) => segment === "**").length > MAX_WILDCARDS;
  return crowded || deep
    ? `use at most ${MAX_WILDCARDS - 1} stars in one name and ${MAX_WILDCARDS} "**" in all.`
    : undefined;
}

/** Why a command rule cannot match the very line that it spells. Such a rule still loads from a file. */
export function whyNeverMatches({ action, pattern }: Scope): string | undefined {
  if (action !== "command" && action !== "unconfined") return undefined;
  const unquoted = pattern.replace(/\\.|'[^']*'|"[^"]*"/gs, "_");
  if (/&&|\|\||\s[|&<>]|\|\s|\s\d>|;(?:\s|$)|\n/.test(unquoted))
    return "a rule matches one simple command, never a pipe, a list or a redirection";
  if (/^\w+=/.test(unquoted)) return "variables before a command are not among its words";
  return /\$[({a-z_]|`|\s~(?:\/|\s|$)/i.test(unquoted)
    ? "a rule matches words after the shell has expanded them, so write out what ~, a variable or a substitution stands for"
    : undefined;
}
