import type { Effect } from "../model/effect.js";
import { known } from "../model/word.js";
import { realPathOf, targetAt } from "../platform/files.js";
import { parseBinding } from "../policy/binding.js";
import { parseHostPattern } from "../policy/match-host.js";
import { basesOf, splitPattern } from "../policy/match-path.js";
import { parseScope } from "../policy/scope.js";
import { splitWords } from "../policy/wildcard.js";
import type { AnalysisContext } from "./context.js";
import { Disk } from "./files/disk.js";
import { unsavedAround } from "./files/unsavable.js";

const refused = (why: string): Effect[] => [{ kind: "forbidden", why: `--with: ${why}` }];

/** The effects that `sallyport run --with RULE` asks for. They are judged like any others. */
export function effectsOfRequest(rule: string, context: AnalysisContext): Effect[] {
  const scope = parseScope(rule);
  if ("problem" in scope) return refused(scope.problem);
  switch (scope.action) {
    case "read_file":
    case "use_file":
    case "write_file": {
      const { glob } = splitPattern(scope.pattern);
      if (glob !== "" && glob !== "**") return refused(`${rule}: name one file, or a folder with /** after it`);
      const [path = context.site.root] = basesOf(context.site, scope);
      const stats = targetAt(path);
      if (scope.action === "write_file" && (stats?.isSocket() || stats?.isCharacterDevice()))
        return [{ kind: "write", how: "write", path: realPathOf(path), connects: true }];
      const recursive = glob === "**" || stats?.isDirectory() === true;
      const disk = new Disk(context);
      if (scope.action === "write_file")
        return [
          ...disk.effectsOf({ kind: "write", path: known(path), recursive, keeps: true }, context.cwd),
          ...unsavedAround(context.site, path),
        ];
      const reads = disk.effectsOf({ kind: "read", path: known(path), recursive }, context.cwd);
      return reads.map((effect) =>
        scope.action === "use_file" && effect.kind === "read" ? { ...effect, kind: "use" } : effect,
      );
    }
    case "read_url":
    case "write_url": {
      const target = parseHostPattern(scope.pattern);
      if (!target || target.host.includes("*")) return refused(`${rule}: name one host`);
      return [{ kind: scope.action === "read_url" ? "fetch" : "send", ...target }];
    }
    case "send_secret": {
      const binding = parseBinding(scope.pattern);
      if (!binding || scope.pattern.includes("*")) return refused(`${rule}: name one secret and one host`);
      return [{ kind: "send-secret", ...binding }];
    }
    case "unconfined": {
      const words = (splitWords(scope.pattern) ?? []).map((pieces) => pieces.join("*"));
      return [{ kind: "unconfined", command: { words, stem: words.length } }];
    }
    default:
      return refused(
        `${rule}: ask for read_file, write_file, use_file, read_url, write_url, send_secret or unconfined`,
      );
  }
}
