import { known, type Word } from "../../model/word.js";
import type { Settled } from "../behaviour.js";
import type { Intent } from "../intent.js";
import { hasOption, type Invocation, valuesOf } from "../invocation.js";
import { startOf } from "../words.js";
import type { Addition } from "./addition.js";
import { plainGlobs } from "./globs.js";

type Transfer = Extract<Intent, { kind: "transfer" }>;

function readTransfer(call: Invocation, details: Pick<Transfer, "how" | "recursive" | "followsLinks">): Addition {
  const directory = valuesOf(call, "--target-directory").at(-1);
  const linksHere = call.operands.length === 1 && details.how.endsWith("link");
  const into = directory ?? (linksHere ? known(".") : undefined);
  const target = into ?? call.operands.at(-1);
  const sources = into ? call.operands : call.operands.slice(0, -1);
  if (!target) return {};
  const placement = into ? "into" : hasOption(call, "--no-target-directory") ? "onto" : undefined;
  const doubt =
    !directory && call.operands.at(-1)?.kind === "paths"
      ? `has any number of paths where its target goes (${target.text})`
      : undefined;
  return { intents: [{ kind: "transfer", ...details, sources, target, placement }], doubt };
}

export function readCopy(call: Invocation, { filter }: Settled): Addition {
  if (hasOption(call, "--directory")) return { behaviour: { operands: { each: "append" } } };
  const how = hasOption(call, "--symbolic-link") ? "symlink" : hasOption(call, "--link") ? "link" : "copy";
  const recursive = hasOption(call, "--recursive", "--archive");
  return readTransfer(call, { how, recursive, followsLinks: filter.followsLinks });
}

export const readMove = (call: Invocation): Addition => readTransfer(call, { how: "move", recursive: true });

export function readLink(call: Invocation): Addition {
  const addition = readTransfer(call, { how: hasOption(call, "-s") ? "symlink" : "link" });
  // With -n, a link to a directory is itself replaced.
  const target = call.operands.at(-1);
  const replaced: Intent[] =
    target && hasOption(call, "-n") && hasOption(call, "-f") ? [{ kind: "delete", path: target }] : [];
  return { ...addition, intents: [...(addition.intents ?? []), ...replaced] };
}

const isRemote = (word: Word): boolean => /^[^/]*:/.test(startOf(word));

/** To rsync, an exclusion that starts with `+ ` includes, and `!` clears those before it. A file may hold either. */
function leftOut(call: Invocation): string[] {
  const patterns = valuesOf(call, "--exclude");
  const mayInclude =
    hasOption(call, "--include", "--filter", "--exclude-from") ||
    patterns.some((word) => word.kind !== "known" || /^[+!]/.test(word.text));
  return mayInclude ? [] : plainGlobs(patterns);
}

/** scp and rsync: either end may be another host. */
export function readRemoteCopy(call: Invocation, behaviour: Settled): Addition {
  const target = call.operands.at(-1);
  if (!target) return {};
  if (target.kind === "paths") return { doubt: `has any number of paths where its target goes (${target.text})` };
  if (call.operands.length === 1 && !isRemote(target)) return { intents: [{ kind: "list", path: target }] };
  const sources = call.operands.slice(0, -1);
  const recursive = hasOption(call, "--recursive", "--archive");
  const exclude = leftOut(call);
  const reach = { recursive, followsLinks: behaviour.filter.followsLinks, filter: { exclude, excludeDirs: exclude } };
  const intents = sources.flatMap((source): Intent[] => {
    const removed: Intent[] = hasOption(call, "--remove-source-files")
      ? [{ kind: "delete", path: source, recursive }]
      : [];
    if (isRemote(source)) {
      const arrival: Intent[] = isRemote(target) ? [] : [{ kind: "write", path: target, recursive: true }];
      return [{ kind: "fetch", url: source }, ...arrival];
    }
    if (isRemote(target)) return [{ kind: "read", path: source, ...reach }, ...removed];
    // To rsync, a trailing slash means the directory's contents.
    const placement = recursive && call.program.program === "rsync" && source.text.endsWith("/") ? "onto" : undefined;
    return [{ kind: "transfer", how: "copy", sources: [source], target, placement, ...reach }, ...removed];
  });
  if (isRemote(target)) intents.push({ kind: "send", url: target });
  else if (hasOption(call, "--delete")) intents.push({ kind: "delete", path: target, recursive: true });
  if (call.operands.some(isRemote))
    return { intents, behaviour: { does: ["service-change"], why: "logs in to another host" } };
  return { intents };
}
