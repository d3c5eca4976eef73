import type { Scope } from "../model/policy.js";
import type { Site } from "../model/site.js";
import { shellQuote } from "../model/text.js";
import { hostScopeOf } from "../policy/binding.js";
import { parseHostPattern } from "../policy/match-host.js";
import { basesOf, splitPattern } from "../policy/match-path.js";
import { liesIn } from "../policy/places.js";
import type { Breadth } from "../policy/remedy.js";
import { splitWords } from "../policy/wildcard.js";
import { destructiveFormsOf } from "../programs/destructive-forms.js";
import { runsAnything } from "../programs/runs-anything.js";
import { isTooWide, treeAround } from "./files/tree-around.js";

/** Domains under which anyone can get a name. */
const SHARED_DOMAIN =
  /^\*\.(?:[^.]+|co\.[a-z]{2}|(?:s3\.)?amazonaws\.com|azurewebsites\.net|cloudfront\.net|fly\.dev|github\.io|githubusercontent\.com|herokuapp\.com|netlify\.app|ngrok(?:-free)?\.\w+|pages\.dev|vercel\.app|workers\.dev)$/;

/** Commands whose further words choose the host, or any action on it. */
const REACHES_ANYTHING = /^(?:curl|wget|nc|ssh|scp|rsync|gh|gh api|aws|az|gcloud|kubectl|docker|terraform)$/;

/** The words of a command pattern before its first star, and the start of the word that holds the star. */
function openingOf(pattern: string): { fixed: string[]; start?: string; isLast: boolean } {
  const words = splitWords(pattern) ?? [];
  const open = words.findIndex((pieces) => pieces.length > 1);
  const fixed = words.slice(0, open === -1 ? undefined : open).map((pieces) => pieces.join(""));
  return { fixed, start: words[open]?.[0], isLast: open === words.length - 1 };
}

/** Whether what a rule leaves open chooses the code that runs: further words, or for a bare `python3` its input. */
export function amountsToAnything({ action, pattern }: Scope): boolean {
  if (action !== "command" && action !== "unconfined") return false;
  const { fixed, start } = openingOf(pattern);
  const isAllOfGit = start === "" && fixed.join(" ") === "git";
  return isAllOfGit || runsAnything(start ? [...fixed, start] : fixed);
}

function breadthOfCommand(scope: Scope): string | undefined {
  if (amountsToAnything(scope)) return 'it amounts to "run anything": what it leaves open chooses the code';
  const { fixed, start, isLast } = openingOf(scope.pattern);
  if (start === undefined) return undefined;
  if (fixed[0] === "sudo") return "it runs as root, with any further words";
  if (start === "" && REACHES_ANYTHING.test(fixed.join(" ")))
    return `it covers everything that ${fixed.join(" ")} can do, on any host`;
  if (/[a-z]$/i.test(start))
    return `"${start}*" also matches longer words. For further words, put a space before the star`;
  return start === "" && !isLast
    ? "a star between words matches any words, other subcommands and options too"
    : undefined;
}

/** Says that a wildcard allow leaves destructive forms to ask, where its command has any. */
export function leftToAsk({ action, pattern }: Scope, extraSpecs: readonly unknown[] = []): string | undefined {
  if (action !== "command" && action !== "unconfined") return undefined;
  const { fixed, start } = openingOf(pattern);
  const [form] = start === undefined ? [] : destructiveFormsOf(start ? [...fixed, start] : fixed, extraSpecs);
  const words = form?.map(shellQuote).join(" ");
  return (
    words &&
    `a wildcard does not cover destructive forms, so "${words}" asks. To allow one, name it, as in ${action}(${words} *)`
  );
}

/** Why an allow rule is broader than it looks, where it is. */
export function breadthOf(site: Site, scope: Scope): string | undefined {
  switch (scope.action) {
    case "command":
    case "unconfined":
      return breadthOfCommand(scope);
    case "read_url":
    case "write_url": {
      const { host = "" } = parseHostPattern(scope.pattern) ?? {};
      return host === "*" || SHARED_DOMAIN.test(host)
        ? "anyone can own a host that it matches, and a URL can carry data there"
        : undefined;
    }
    case "send_secret":
      return scope.pattern.startsWith("*@") ? "it sends every secret there" : breadthOf(site, hostScopeOf(scope));
    case "read_file":
    case "use_file":
    case "write_file": {
      const sweeps = ["", "**", "**/*"].includes(splitPattern(scope.pattern).glob);
      return sweeps && basesOf(site, scope).some((base) => liesIn(site, site.home, base))
        ? "it covers all of the home directory"
        : undefined;
    }
    case "change":
      return undefined;
    case "mcp":
    case "tool":
      return scope.pattern.startsWith("*") ? "it also covers servers and tools that are added later" : undefined;
  }
}

/** How far an answer of "always" reaches. */
export const breadthOfAnswers = (site: Site): Breadth => ({
  treeAround,
  isTooBroad: (scope) =>
    scope.action.endsWith("_file")
      ? basesOf(site, scope).some((base) => isTooWide(site, base))
      : amountsToAnything(scope),
});
