import { relative } from "node:path";
import { known, type Word } from "../../model/word.js";
import { pathFrom } from "../../platform/paths.js";
import { type RepositoryCall, textsOf } from "./call.js";

const hasOnly = ({ parsed }: RepositoryCall, ...spellings: string[]): boolean =>
  parsed.options.every(({ names, global }) => global || names.some((name) => spellings.includes(name)));

const textOf = ({ command }: RepositoryCall): string => `$(${command.words.join(" ")})`;

/** A hash, a count or a ref's name. Git allows no ref to hold a space or `..`, nor a branch to start with a dash. */
const token = (call: RepositoryCall): Word => ({
  kind: "unknown",
  text: textOf(call),
  prefix: "",
  splits: false,
  token: true,
});

/** Tracked or unignored files, by names that are right from the command's own directory. */
function files(call: RepositoryCall, words: readonly Word[], isTracked: boolean): Word {
  const texts = textsOf(words) ?? [];
  const isPlain = texts.length > 0 && texts.every((text) => !/^:|[*?[\\]/.test(text));
  const isWider = texts.length < words.length || texts.some((text) => /^:|^\/|\.\./.test(text));
  const roots = isPlain ? texts.map((text) => pathFrom(call.cwd, text)) : [isWider ? call.root : call.cwd];
  // A pathspec's star crosses directories, so only what follows the last one says anything of a file's name.
  const endings = texts.flatMap((text) => (text.startsWith(":") ? [] : (/\*[\w.-]+$/.exec(text)?.[0] ?? [])));
  const include = endings.length > 0 && endings.length === texts.length ? { include: endings } : {};
  const filter = { ...include, ...(isTracked ? { trackedOnly: true } : { skipsIgnored: true }) };
  return { kind: "paths", text: textOf(call), roots, filter };
}

/** The files that differ. Git is asked for them only where some tracked file would raise a question. */
function changedFiles(call: RepositoryCall, revisions: readonly Word[], paths: readonly Word[]): Word {
  const { git, disk, root } = call;
  const risky = git
    ?.tracked()
    ?.filter(
      ({ kind, path }) =>
        kind === "link" ||
        call.guarded([`${root}/${path}`], "write").length + call.guarded([`${root}/${path}`], "read").length > 0,
    );
  const isMoving =
    call.work.steps.hasAny || call.has("--merge-base") || risky?.some(({ path }) => disk.mayDiffer(`${root}/${path}`));
  const named = textsOf(revisions)?.filter((text) => disk.kindOf(pathFrom(call.cwd, text)) === "missing");
  const changed =
    risky?.length && named && !isMoving
      ? call.differing([...(call.has("--cached") ? ["--cached"] : []), ...named], call.pathspecs(paths))
      : undefined;
  if (!changed) return files(call, paths, true);
  return {
    kind: "paths",
    text: textOf(call),
    roots: [...new Set([...changed, ...call.work.changedBelow(root)])],
    filter: { trackedOnly: true },
  };
}

function revParse(call: RepositoryCall): Word | undefined {
  const { git, root, operands, cwd } = call;
  const isAsked = (option: string): boolean => call.has(option) && hasOnly(call, option) && operands.length === 0;
  if (git && isAsked("--show-toplevel")) return known(root);
  if (git && (isAsked("--git-dir") || isAsked("--absolute-git-dir"))) return known(git.checkout.gitDir);
  if (git && isAsked("--git-common-dir")) return known(git.checkout.commonDir);
  if (git && isAsked("--show-prefix") && cwd !== root) return known(`${relative(root, cwd)}/`);
  // An operand that is no revision is printed back as it is.
  const isRevision =
    operands.length === 1 && operands[0]?.kind === "known" && /^(?!.*\.\.)[\w@][\w@{}^~/.-]*$/.test(operands[0].text);
  const isEchoed = isRevision && call.disk.kindOf(pathFrom(cwd, operands[0]?.text ?? "")) !== "missing";
  return isRevision && !isEchoed && hasOnly(call, "--short", "--abbrev-ref", "--verify", "--quiet")
    ? token(call)
    : undefined;
}

/** What the command prints, where that is known or bounded. */
export function outputOf(call: RepositoryCall): Word | undefined {
  const { operands, parsed } = call;
  const paths = parsed.beforeDashes === undefined ? [] : operands.slice(parsed.beforeDashes);
  switch (call.name) {
    case "rev-parse":
      return revParse(call);
    case "merge-base":
    case "describe":
      return call.has("--dirty", "--broken") && call.values("--dirty").length + call.values("--broken").length > 0
        ? undefined
        : token(call);
    case "symbolic-ref":
      return operands.length === 1 ? token(call) : undefined;
    case "branch":
      return call.has("--show-current") ? token(call) : undefined;
    case "rev-list":
      return hasOnly(
        call,
        "--count",
        "-n",
        "-NUM",
        "--max-parents",
        "--all",
        "--reverse",
        "--first-parent",
        "--no-merges",
        "--before",
        "--tags",
      )
        ? token(call)
        : undefined;
    case "log": {
      const formats = ["--format", "--pretty"].flatMap((name) => call.values(name));
      const isHash = formats.length === 1 && /^(?:t?format:)?%[Hh]$/.test(formats[0]?.text ?? "");
      return isHash &&
        hasOnly(
          call,
          "--format",
          "--pretty",
          "-n",
          "-NUM",
          "--grep",
          "--reverse",
          "--all",
          "--no-merges",
          "--diff-filter",
          "--author",
          "--since",
        )
        ? token(call)
        : undefined;
    }
    case "ls-files": {
      const isPlain = hasOnly(
        call,
        "-z",
        "--cached",
        "--modified",
        "--deleted",
        "--others",
        "--exclude-standard",
        "--deduplicate",
      );
      return isPlain && (!call.has("--others") || call.has("--exclude-standard"))
        ? files(call, operands, !call.has("--others"))
        : undefined;
    }
    case "grep":
      return call.has("--files-with-matches") &&
        !call.has("--no-index", "--untracked", "--full-name") &&
        (parsed.beforeDashes ?? operands.length) <= 1
        ? files(call, paths, true)
        : undefined;
    case "diff": {
      const isNames =
        call.has("--name-only") &&
        hasOnly(call, "--name-only", "-z", "--cached", "--diff-filter", "--no-renames", "--merge-base");
      return isNames && call.cwd === call.root
        ? changedFiles(call, operands.slice(0, parsed.beforeDashes), paths)
        : undefined;
    }
    default:
      return undefined;
  }
}
