import { statSync } from "node:fs";
import type { Effect } from "../model/effect.js";
import { known } from "../model/word.js";
import { parseHostPattern } from "../policy/match-host.js";
import { basesOf, splitPattern } from "../policy/match-path.js";
import { parseScope } from "../policy/scope.js";
import { splitWords } from "../policy/wildcard.js";
import type { AnalysisContext } from "./context.js";
import { Disk } from "./files/disk.js";

const refused = (why: string): Effect[] => [{ kind: "forbidden", why: `--with: ${why}` }];

/** The effects that `sallyport run --with RULE` asks for. They are judged like any others. */
export function effectsOfRequest(rule: string, context: AnalysisContext): Effect[] {
  const scope = parseScope(rule);
  if ("problem" in scope) return refused(scope.problem);
  switch (scope.action) {
    case "read_file":
    case "write_file": {
      const { glob } = splitPattern(scope.pattern);
      if (glob !== "" && glob !== "**") return refused(`${rule}: name one file, or a folder with /** after it`);
      const [path = context.site.root] = basesOf(context.site, scope);
      const recursive = glob === "**" || statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
      const disk = new Disk(context);
      if (scope.action === "read_file")
        return disk.effectsOf({ kind: "read", path: known(path), recursive }, context.cwd);
      return disk.effectsOf({ kind: "write", path: known(path), recursive, keeps: true }, context.cwd);
    }
    case "read_url":
    case "write_url": {
      const target = parseHostPattern(scope.pattern);
      if (!target || target.host.includes("*")) return refused(`${rule}: name one host`);
      return [{ kind: scope.action === "read_url" ? "fetch" : "send", ...target }];
    }
    case "unconfined": {
      const words = (splitWords(scope.pattern) ?? []).map((pieces) => pieces.join("*"));
      return [{ kind: "unconfined", command: { words, stem: words.length } }];
    }
    default:
      return refused(`${rule}: ask for read_file, write_file, read_url, write_url or unconfined`);
  }
}
