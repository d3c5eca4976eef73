import type { CommandSpec } from "../spec.js";

/** Options that pick the commits or files which a command shows. Analysis repeats these when it asks git. */
export const SELECTING_FLAGS =
  "-NUM, --all, --not, --reflog, -g --walk-reflogs, --merges, --no-merges, --first-parent, --follow, --full-history, " +
  "--full-diff, --left-only, --right-only, --cherry, --cherry-pick, --boundary, --no-walk, --do-walk, --all-match, " +
  "--invert-grep, -i --regexp-ignore-case, -E --extended-regexp, -F --fixed-strings, -P --perl-regexp, --root, " +
  "--pickaxe-regex, --pickaxe-all, --topo-order, --date-order, --author-date-order, --graph, --cached --staged, " +
  "--merge-base, --merge, --simplify-by-decoration, --simplify-merges, -m";
export const SELECTING_VALUES =
  "-n --max-count, --skip, --since --after, --until --before, --author, --committer, --grep, --grep-reflog, --glob, " +
  "--exclude, -S, -G, --find-object, --diff-filter";
export const SELECTING_OPTIONAL = "--branches, --tags, --remotes, --ancestry-path, --min-parents, --max-parents";

/** Options that make a command print the content of files. */
export const PATCH_FLAGS =
  "-p -u --patch, -c, --cc, --dd, --patch-with-stat, --patch-with-raw, --binary, -W --function-context, --check";
export const PATCH_OPTIONAL = "-U --unified, --word-diff, --color-words";

/** Options that put a summary in place of the patch that is printed by default. */
export const SUMMARY_FLAGS =
  "-s --no-patch, --name-only, --name-status, --numstat, --shortstat, --summary, --compact-summary, --raw, -q --quiet";
export const SUMMARY_OPTIONAL = "--stat, -X --dirstat";

const FORMAT_FLAGS =
  "--oneline, --no-decorate, --abbrev-commit, --no-abbrev, --no-abbrev-commit, --reverse, --parents, --children, " +
  "--left-right, --cherry-mark, --count, --source, --no-color, --no-notes, --relative-date, --exit-code, -z, -r, -R, " +
  "-t, -a --text, -w --ignore-all-space, -b --ignore-space-change, --ignore-blank-lines, --ignore-space-at-eol, " +
  "--ignore-cr-at-eol, --minimal, --patience, --histogram, --no-renames, --no-prefix, --full-index, --no-ext-diff, " +
  "--no-textconv, --ext-diff, --textconv, --no-commit-id, --no-index, --objects, --show-signature, --stdin, --mailmap";

/** What `log`, `show` and `diff` share. Few of their many options do more than shape the output, and those are here. */
export const revisions: CommandSpec = {
  open: true,
  flags: [SELECTING_FLAGS, PATCH_FLAGS, SUMMARY_FLAGS, FORMAT_FLAGS].join(", "),
  values:
    `${SELECTING_VALUES}, -L, -I --ignore-matching-lines, --date, --encoding, --diff-merges, --diff-algorithm, ` +
    "--word-diff-regex, --src-prefix, --dst-prefix, --line-prefix, --inter-hunk-context, --stat-width, " +
    "--output-indicator-new, --output-indicator-old, --output-indicator-context",
  options: {
    [[SELECTING_OPTIONAL, PATCH_OPTIONAL, SUMMARY_OPTIONAL].join(", ")]: "text?",
    "--pretty, --format, --decorate, --color, --color-moved, --abbrev, --notes, --relative, --submodule": "text?",
    "--ignore-submodules, -M --find-renames, -C --find-copies, -B --break-rewrites, --decorate-refs": "text?",
    "--output": "write",
    "-O": "read",
    "--remerge-diff": "run",
  },
  // Only `log` and `show` know -L. The others go on to obey the next word before they refuse it.
  when: { "-L=-*": { does: ["repository", "run"], why: "has a value that may be taken for an option" } },
};

const REF_FILTERS = "--contains, --no-contains, --merged, --no-merged, --points-at, --sort, --format";

/** The commands that only look. */
export const looking: CommandSpec["commands"] = {
  status: {
    open: true,
    flags: "-s --short, -b --branch, -v --verbose, -z --null, --long",
    options: { "--porcelain, -u --untracked-files, --ignored, --ignore-submodules, --column": "text?" },
  },
  "diff, log, show, whatchanged, rev-list, diff-tree, diff-index, diff-files, range-diff": revisions,
  shortlog: { open: true, options: { "--output": "write" } },
  "blame annotate": {
    open: true,
    values: "-L, --date, --ignore-rev, --since, --encoding",
    options: { "--contents, --ignore-revs-file, -S": "read", "--output": "write", "-M, -C": "text?" },
  },
  grep: {
    flags:
      "-NUM, --cached, --no-index, --untracked, --exclude-standard, --no-exclude-standard, --recurse-submodules, " +
      "-v --invert-match, -i --ignore-case, -w --word-regexp, -a --text, -I, --textconv, --no-textconv, " +
      "-r --recursive, --no-recursive, -E --extended-regexp, -G --basic-regexp, -F --fixed-strings, -P --perl-regexp, " +
      "-n --line-number, --column, -h, -H, --full-name, -l --files-with-matches --name-only, -L --files-without-match, " +
      "-z --null, -o --only-matching, -c --count, --no-color, --break, --heading, -p --show-function, " +
      "-W --function-context, --and, --or, --not, -q --quiet, --all-match",
    values: "-e, -A --after-context, -B --before-context, -C --context, -m --max-count, --max-depth, --threads",
    options: { "-f": "read", "--color": "text?", "-O --open-files-in-pager": "code?" },
    when: { "-O": { does: ["repository", "run"], why: "opens files in another program" } },
  },
  "cat-file": {
    flags: "-p, -t, -s, -e, -z, -Z, --textconv, --filters, --buffer, --unordered, --batch-all-objects, --use-mailmap",
    values: "--path",
    options: { "--batch, --batch-check, --batch-command": "text?" },
  },
  "ls-files": {
    open: true,
    flags: "-c --cached, -d --deleted, -m --modified, -o --others, -i --ignored, -z, --exclude-standard, --deduplicate",
    values: "-x --exclude, --with-tree, --format, --exclude-per-directory",
    options: { "-X --exclude-from": "read" },
  },
  "rev-parse": { open: true, flags: "--verify, -q --quiet", options: { "--short, --abbrev-ref": "text?" } },
  "for-each-ref": { open: true, values: `${REF_FILTERS}, --count` },
  "ls-tree, merge-base, show-ref, show-branch, describe, name-rev, cherry, count-objects": { open: true },
  "check-ignore, check-attr, check-mailmap, verify-commit, verify-tag, verify-pack": { open: true },
  fsck: { open: true, options: { "--lost-found": "run" } },
  "check-ref-format, version, patch-id, stripspace": { does: "nothing", open: true, options: { "--help": "run" } },
  var: { operands: "text" },
  help: {
    does: "nothing",
    flags: "-a --all, -g --guides, -c --config, -v --verbose, -m --man",
    when: { "#1+": { does: "run", why: "starts the manual viewer that the settings name" } },
  },
  "hash-object": { flags: "-w, --stdin, --no-filters, --literally", values: "-t, --path", operands: "read" },
  "interpret-trailers": {
    flags: "--parse, --only-trailers, --only-input, --unfold, --no-divider, --trim-empty",
    values: "--trailer, --where, --if-exists, --if-missing",
    operands: "read",
  },
  archive: {
    flags: "-NUM, -v --verbose, -l --list, --worktree-attributes",
    values: "--format, --prefix, --mtime",
    options: { "-o --output": "write", "--add-file": "read" },
  },
  "format-patch": {
    flags:
      "-NUM, --stdout, --root, -n --numbered, -N --no-numbered, -s --signoff, -k --keep-subject, -q --quiet, " +
      "--cover-letter, --no-stat, --no-signature, --binary, --full-index, --rfc, -M",
    values: "--subject-prefix, --start-number, --base, --to, --cc",
    options: { "-o --output-directory": "append", "--output": "write" },
  },
  bundle: {
    flags: "-q --quiet",
    commands: {
      create: { flags: "--all, --branches, --tags", operands: { first: ["output"], each: "text" } },
      "verify, list-heads, unbundle": { operands: { first: ["read"], each: "text" } },
    },
  },
  "fast-export": { flags: "--all, --no-data" },
};

/** Branches, tags and the records of where they have been. */
export const refs: CommandSpec["commands"] = {
  branch: {
    flags:
      "-v --verbose, -q --quiet, -r --remotes, -a --all, -d --delete, -D, -m --move, -M, -c --copy, -C, -l --list, " +
      "-f --force, -i --ignore-case, --show-current, --no-track, --unset-upstream, --no-color, --no-column, " +
      "--no-abbrev, --omit-empty, --create-reflog",
    values: `${REF_FILTERS}, -u --set-upstream-to`,
    options: { "-t --track, --color, --column, --abbrev": "text?" },
    when: { "-D": { implies: "-d --delete, -f --force" }, "-d -f": { implies: "-D" } },
  },
  tag: {
    flags: "-l --list, -d --delete, -v --verify, -a --annotate, -s --sign, --no-sign, -f --force, -i --ignore-case",
    values: `${REF_FILTERS}, -m --message, -u --local-user, --cleanup`,
    options: { "-F --file": "read", "-n, --color, --column": "text?" },
  },
  "symbolic-ref": { flags: "-q --quiet, --short, -d --delete", values: "-m" },
  "update-ref": { flags: "-d, --no-deref, --create-reflog, --stdin, -z", values: "-m" },
  reflog: {
    ...revisions,
    commands: {
      "show, list, exists": {},
      "expire, delete, drop": {
        open: false,
        flags: "-n --dry-run, --verbose, --rewrite, --updateref, --stale-fix, --single-worktree",
        values: "--expire, --expire-unreachable",
      },
      write: { does: ["repository", "run"] },
    },
  },
  gc: { flags: "-q --quiet, --aggressive, --auto, --force, --no-prune, --cruft", options: { "--prune": "text?" } },
  prune: { flags: "-n --dry-run, -v --verbose, --progress", values: "--expire" },
  repack: { flags: "-a, -A, -d, -f, -F, -l, -q --quiet", values: "--depth, --window" },
  "pack-refs, prune-packed, write-tree": { flags: "--all, --prune, -q --quiet" },
  notes: {
    flags: "-f --force, --allow-empty",
    values: "--ref, -m --message",
    options: { "-F --file": "read" },
    commands: { "list, show, add, append, copy, edit, merge, prune, remove": {} },
  },
};
