import type { RepositoryCall } from "./call.js";

/** What git does in the course of a command, each of which a setting can hand to another program. */
export type Activity = "files" | "diff" | "page" | "edit" | "merge" | "sign" | "connect" | "write";

const COMMITTING = /^(?:commit|merge|pull|rebase|cherry-pick|revert|am)$/;
const MERGING = /^(?:merge|pull|rebase|cherry-pick|revert|am|stash|checkout|switch|restore|apply)$/;
const SHOWING = /^(?:diff(?:-\w+)?|log|show|whatchanged|range-diff|blame|grep|cat-file|format-patch|reflog|stash)$/;
const PAGING = /^(?:diff|log|show|whatchanged|range-diff|blame|grep|reflog|shortlog|branch|tag|config|stash)$/;
const CONNECTING = /^(?:fetch|pull|push|ls-remote|submodule|lfs)$|^remote (?:show|prune|update|set-head|add)$/;
const CHECKING_OUT = /^(?:checkout|switch|restore|worktree|rebase|pull|bisect|submodule|stash)$/;

/** These look at commits and refs alone, and never load the index. */
const HISTORY_ONLY =
  /^(?:log|rev-parse|rev-list|branch|tag|remote|config|for-each-ref|show-ref|symbolic-ref|update-ref|merge-base|ls-tree|ls-remote|name-rev|shortlog|reflog|var|count-objects|push|cherry|init|clone)$/;
const READ_ONLY =
  /^(?:diff(?:-\w+)?|log|show|whatchanged|range-diff|blame|grep|cat-file|ls-\w+|rev-\w+|check-\w+|show-\w+|verify-\w+|for-each-ref|merge-base|name-rev|shortlog|describe|status|var|count-objects|cherry|config|fsck|archive|interpret-trailers)$|^[\w-]+ (?:list|show|get|get-url|status|summary|log|ls-files|version|verify|list-heads|exists)$|^(?:remote|reflog|submodule|notes)$/;

const COMMITS_ONLY =
  /^(?:-NUM|-n|--(?:oneline|graph|all|decorate|format|pretty|date|since|until|author|grep|(?:no-)?merges|reverse|first-parent|name-only|name-status|(?:no-)?color|abbrev-commit))$/;

export function activitiesOf(call: RepositoryCall): Activity[] {
  const { name, parsed } = call;
  const [verb = ""] = parsed.subcommand;
  const hasGlobal = (spelling: string): boolean => call.options("global").some(({ names }) => names.includes(spelling));
  const isPatching =
    call.has("--patch", "--interactive") || (/^(?:status|commit)$/.test(verb) && call.has("--verbose"));
  const isQuietLog = verb === "log" && !showsContent(call);
  const hasMessage = call.has("--message", "--file", "--no-edit", "--reuse-message", "--fixup", "--ff-only");
  const isWriting = !isReadOnly(call);
  const during: Record<Activity, boolean> = {
    files: !HISTORY_ONLY.test(verb) || (verb === "log" && !isQuietLog),
    diff:
      (SHOWING.test(verb) && !isQuietLog && !(call.has("--no-ext-diff") && call.has("--no-textconv"))) || isPatching,
    page: !hasGlobal("--no-pager") && (PAGING.test(verb) || hasGlobal("--paginate") || hasOwnPager(call)),
    edit: call.has("--edit", "--interactive", "--patch")
      ? isWriting
      : (COMMITTING.test(verb) || /^(?:tag|notes)$/.test(verb)) && isWriting && !hasMessage,
    merge: MERGING.test(verb) && isWriting,
    sign:
      COMMITTING.test(verb) ||
      /^(?:tag|push|log|show|whatchanged|verify-\w+|for-each-ref|rev-list|reflog|stash|branch|shortlog)$/.test(verb),
    connect: CONNECTING.test(verb) || CONNECTING.test(name) || isPartial(call),
    write: isWriting || /^(?:archive|interpret-trailers)$/.test(verb),
  };
  return (Object.keys(during) as Activity[]).filter((activity) => during[activity]);
}

export const isReadOnly = (call: RepositoryCall): boolean => READ_ONLY.test(call.name) || isListing(call);

/** `branch` and `tag` only list where they are given nothing to make. */
export function isListing(call: RepositoryCall): boolean {
  if (call.name !== "branch" && call.name !== "tag") return false;
  if (call.has("-d", "-D", "--move", "-M", "--copy", "-C", "--set-upstream-to", "--unset-upstream")) return false;
  const filters = ["--list", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at", "--verify", "-n"];
  return call.operands.length === 0 || call.has(...filters);
}

/** Whether `log` is given any option that makes it look inside files. */
const showsContent = (call: RepositoryCall): boolean =>
  call.options("own").some(({ names: [name = ""] }) => !COMMITS_ONLY.test(name));

const hasOwnPager = ({ git, parsed }: RepositoryCall): boolean =>
  git?.ownSettings(/pager/i)?.some(({ key }) => key === `pager.${parsed.subcommand[0]}`) ?? false;

/** A partial clone fetches whatever object it lacks. */
const isPartial = ({ git }: RepositoryCall): boolean =>
  git?.ownSettings(/promisor|partialclone/i)?.some(({ key }) => /\.(?:promisor|partialclone)$/.test(key)) ?? false;

/** The hooks that a command may start. */
export function hooksOf(call: RepositoryCall): string[] {
  const [verb = ""] = call.parsed.subcommand;
  if (isReadOnly(call)) return /^(?:status|diff|describe)$/.test(verb) ? ["post-index-change"] : [];
  const unlessSkipped = (...names: string[]): string[] => (call.has("--no-verify") ? [] : names);
  return [
    "reference-transaction",
    "post-index-change",
    ...(COMMITTING.test(verb) || /^(?:gc|fetch|maintenance)$/.test(verb) ? ["pre-auto-gc"] : []),
    ...(COMMITTING.test(verb)
      ? ["prepare-commit-msg", "post-commit", ...unlessSkipped("pre-commit", "commit-msg")]
      : []),
    ...(/^(?:merge|pull)$/.test(verb) ? ["post-merge", ...unlessSkipped("pre-merge-commit")] : []),
    ...(/^(?:rebase|pull)$/.test(verb) || call.has("--amend") ? ["post-rewrite"] : []),
    ...(/^(?:rebase|pull)$/.test(verb) ? unlessSkipped("pre-rebase") : []),
    ...(/^(?:am|rebase)$/.test(verb) ? ["applypatch-msg", "pre-applypatch", "post-applypatch"] : []),
    ...(CHECKING_OUT.test(verb) ? ["post-checkout"] : []),
    ...(verb === "push" ? unlessSkipped("pre-push") : []),
  ];
}
