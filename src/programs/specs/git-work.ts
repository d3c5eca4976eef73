import type { CommandSpec } from "../spec.js";
import { revisions } from "./git-history.js";

const QUIET = "-q --quiet, --progress, --no-progress";
const SWITCHING = `${QUIET}, -f --force, -m --merge, -d --detach, --guess, --no-guess, --no-track, --ignore-other-worktrees, --recurse-submodules`;
const SEQUENCE = "--continue, --abort, --skip, --quit";

export const MERGING =
  "--ff, --no-ff, --ff-only, --squash, --no-squash, --commit, --no-commit, -e --edit, --no-edit, --stat, " +
  "-n --no-stat, --signoff, --no-verify, --verify, --autostash, --no-autostash, --allow-unrelated-histories, " +
  `--no-gpg-sign, --no-log, --rerere-autoupdate, -v --verbose, ${QUIET}`;

const stashing: CommandSpec = {
  flags: "-k --keep-index, --no-keep-index, -S --staged, -p --patch, -q --quiet, -u --include-untracked, -a --all",
  values: "-m --message",
};

const APPLYING =
  "-3 --3way, --reject, --ignore-space-change, --ignore-whitespace, -v --verbose, -q --quiet, --allow-empty";

/** The commands that stage, commit, or rewrite working files. */
export const working: CommandSpec["commands"] = {
  "add stage": {
    flags:
      "-A --all, -u --update, -f --force, -n --dry-run, -v --verbose, -p --patch, -i --interactive, " +
      "-N --intent-to-add, --renormalize, --refresh, --ignore-errors, --ignore-removal --no-all, --sparse",
    values: "--chmod",
  },
  commit: {
    flags:
      "-a --all, -q --quiet, -v --verbose, -s --signoff, -e --edit, --no-edit, -i --include, -o --only, -p --patch, " +
      "-n --no-verify, --verify, --amend, --allow-empty, --allow-empty-message, --reset-author, --no-gpg-sign, " +
      "--dry-run, --short, --porcelain, --no-status, --no-post-rewrite, --no-signoff",
    values:
      "-m --message, --author, --date, -C --reuse-message, -c --reedit-message, --fixup, --squash, --cleanup, --trailer",
    options: { "-F --file, -t --template": "read", "-S --gpg-sign, -u --untracked-files": "text?" },
  },
  checkout: {
    flags: `${SWITCHING}, -2 --ours, -3 --theirs, -p --patch, --overlay, --no-overlay`,
    values: "-b, -B, --orphan, --conflict",
    options: { "-t --track": "text?", "--pathspec-from-file": "read" },
  },
  switch: {
    flags: `${SWITCHING}, --discard-changes`,
    values: "-c --create, -C --force-create, --orphan, --conflict",
    options: { "-t --track": "text?" },
  },
  restore: {
    flags: `${QUIET}, -S --staged, -W --worktree, -2 --ours, -3 --theirs, -m --merge, -p --patch, --overlay, --no-overlay`,
    values: "-s --source, --conflict",
    options: { "--pathspec-from-file": "read" },
  },
  reset: {
    flags: "-q --quiet, --soft, --mixed, --hard, --merge, --keep, -p --patch, -N --intent-to-add, --recurse-submodules",
  },
  clean: { flags: "-d, -f --force, -n --dry-run, -q --quiet, -i --interactive, -x, -X", values: "-e --exclude" },
  rm: { flags: "-r, -f --force, -n --dry-run, -q --quiet, --cached, --ignore-unmatch, --sparse" },
  mv: { flags: "-f --force, -k, -n --dry-run, -v --verbose, --sparse" },
  stash: {
    ...stashing,
    globalsFirst: true,
    commands: {
      "push, save": stashing,
      "list, show": { ...revisions, flags: `${revisions.flags}, --include-untracked, --only-untracked` },
      "pop, apply, branch, drop, clear, create": { flags: "-q --quiet, --index" },
      "import, export": { does: ["repository", "run"] },
      store: { flags: "-q --quiet", values: "-m --message" },
    },
  },
  merge: {
    flags: `${MERGING}, ${SEQUENCE}`,
    values: "-m --message, -s --strategy, -X --strategy-option, --cleanup",
    options: { "-F --file": "read", "--log, -S --gpg-sign": "text?" },
  },
  rebase: {
    flags:
      `${MERGING}, ${SEQUENCE}, -i --interactive, -m --merge, -f --force-rebase, --root, --keep-base, --autosquash, ` +
      "--no-autosquash, --update-refs, --keep-empty, --fork-point, --no-fork-point, --reapply-cherry-picks, " +
      "--committer-date-is-author-date, --ignore-date, --ignore-whitespace, --show-current-patch, --edit-todo",
    values: "--onto, -s --strategy, -X --strategy-option, --empty, --whitespace",
    options: { "-x --exec": "script", "-r --rebase-merges, -S --gpg-sign": "text?" },
    when: { "-x": { does: ["repository", "run"], why: "runs a command in each commit" } },
  },
  "cherry-pick, revert": {
    flags:
      `${SEQUENCE}, -n --no-commit, -e --edit, --no-edit, -s --signoff, -x, --ff, --allow-empty, ` +
      "--allow-empty-message, --keep-redundant-commits, --no-gpg-sign",
    values: "-m --mainline, --strategy, -X --strategy-option, --empty, --cleanup",
  },
  apply: {
    flags: `${APPLYING}, --check, --stat, --numstat, --summary, --apply, --index, --cached, -R --reverse, --recount, --unidiff-zero, --binary`,
    values: "-p, -C, --whitespace, --exclude, --include, --directory",
    operands: "read",
  },
  am: {
    flags: `${APPLYING}, ${SEQUENCE}, -s --signoff, -k --keep, --keep-cr`,
    values: "-p, --whitespace",
    operands: "read",
  },
  "checkout-index, read-tree": { does: ["repository", "run"], open: true, flags: "-f --force, -u, --reset" },
  "update-index": {
    flags: "-q, --refresh, --assume-unchanged, --no-assume-unchanged, --skip-worktree, --no-skip-worktree",
    values: "--chmod",
  },
  bisect: {
    commands: {
      "start, good, bad, old, new, skip, reset, log, terms": {
        does: "repository",
        flags: "--no-checkout, --first-parent",
      },
      run: { does: ["repository", "run"], operands: "command" },
    },
    does: "run",
  },
  worktree: {
    commands: {
      list: { flags: "--porcelain, -v --verbose, -z" },
      add: {
        flags: "-f --force, -d --detach, --checkout, --no-checkout, --lock, -q --quiet, --track, --no-track, --orphan",
        values: "-b, -B, --reason",
      },
      "remove, move": { flags: "-f --force" },
      "prune, lock, unlock, repair": { flags: "-n --dry-run, -v --verbose", values: "--expire, --reason" },
    },
  },
};
