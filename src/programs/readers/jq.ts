import type { Word } from "../../model/word.js";
import type { Intent } from "../intent.js";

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
  if (/(?<![A-Za-z_])(?:import|include|modulemeta|\w{0,4}load\w*|eval|system)\b/.test(code)) {
    return [{ kind: "run", why: "a jq filter loads other files" }];
  }
  return /(?<![A-Za-z_])(?:env|ENV|strenv|envsubst)\b/.test(code)
    ? [{ kind: "secret", source: "environment", why: "a jq filter reads the environment" }]
    : [];
}
