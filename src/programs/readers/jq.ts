import type { Word } from "../../model/word.js";
import type { Intent } from "../intent.js";
import { hasOption, type Invocation } from "../invocation.js";
import type { Addition } from "./addition.js";

/** A filter without the literal text of its strings. Interpolations stay, and so does all that follows a comment. */
function codeOf(filter: string): string {
  const resumesString: boolean[] = [];
  let inString = false;
  let code = "";
  for (let index = 0; index < filter.length; index++) {
    const char = filter[index];
    if (!inString && char === "#") return code + filter.slice(index);
    if (!inString) {
      code += char;
      if (char === "(") resumesString.push(false);
      inString = char === '"' || (char === ")" && resumesString.pop() === true);
    } else if (char === '"') inString = false;
    else if (char === "\\" && filter[++index] === "(") {
      resumesString.push(true);
      inString = false;
    }
  }
  return code;
}

/** A filter of jq or yq only turns input into output, unless it reads the environment or loads a file. */
export function readJqFilter(filter: Word): Intent[] {
  if (filter.kind !== "known") return [{ kind: "run", why: "a jq filter is known only at run time" }];
  const code = codeOf(filter.text)
    .replace(/(?<![.\d])\.[A-Za-z_]\w*|\$(?!ENV\b)\w+/g, " ")
    .replace(/([{,]\s*)\w+\s*:/g, "$1");
  if (/(?<![A-Za-z_])(?:import|include|modulemeta|(?:str|xml)?load\w*|eval|system)\b/.test(code)) {
    return [{ kind: "run", why: "a jq filter loads other files" }];
  }
  return /(?<![A-Za-z_])(?:env|ENV|strenv|envsubst)\b/.test(code)
    ? [{ kind: "secret", source: "environment", why: "a jq filter reads the environment" }]
    : [];
}

/** yq takes its first operand for a file where there is one of that name, and otherwise for the filter. */
export function readYq(call: Invocation): Addition {
  const operands = call.operands.slice(/^(?:e|eval|ea|eval-all)$/.test(call.operands[0]?.text ?? "") ? 1 : 0);
  const [first] = operands;
  if (!first) return {};
  const files = operands.slice(/[\s|=[(]/.test(first.text) || first.text === "." ? 1 : 0);
  const kinds = hasOption(call, "-i") ? (["read", "write"] as const) : (["read"] as const);
  const touched = files
    .filter(({ text }) => text !== "-")
    .flatMap((path) => kinds.map((kind) => ({ kind, path, ifPresent: path === first && first.text.startsWith(".") })));
  const isProgram = operands.some(({ text }) => text.endsWith(".yq"));
  const filter = /^[\w/-][\w./-]*\.(?:ya?ml|json)$/.test(first.text) ? [] : readJqFilter(first);
  return { intents: [...filter, ...touched], doubt: isProgram ? "takes its filter from a file" : undefined };
}
