import type { CommandSpec, Examples, ProgramSpec } from "../spec.js";
import { looking, refs } from "./git-history.js";
import { MERGING, working } from "./git-work.js";

const TRANSFER = "-q --quiet, -v --verbose, --progress, --no-progress, -4 --ipv4, -6 --ipv6";
const FETCHING =
  `${TRANSFER}, --all, -f --force, -t --tags, --no-tags, -p --prune, --no-prune, -P --prune-tags, --dry-run, ` +
  "--unshallow, --update-shallow, --set-upstream, --no-recurse-submodules, -a --append";
const DEPTH = "--depth, --deepen, --shallow-since, --shallow-exclude, --filter, -j --jobs";

const remotes: CommandSpec["commands"] = {
  fetch: {
    flags: `${FETCHING}, -n, -m --multiple, --atomic, --refetch, --no-write-fetch-head, -u --update-head-ok`,
    values: DEPTH,
    options: { "--recurse-submodules": "text?", "--upload-pack": "code" },
  },
  pull: {
    flags: `${MERGING}, ${FETCHING}, --no-rebase`,
    values: `${DEPTH}, -s --strategy, -X --strategy-option`,
    options: { "-r --rebase, --recurse-submodules, --log": "text?", "--upload-pack": "code" },
  },
  push: {
    about: "-h",
    does: ["repository", "service-change"],
    why: "publishes to a remote",
    flags:
      `${TRANSFER}, -f --force, -u --set-upstream, -d --delete, -n --dry-run, --all --branches, --mirror, --tags, ` +
      "--follow-tags, --no-follow-tags, --prune, --porcelain, --atomic, --no-verify, --verify, --force-if-includes, --thin",
    values: "-o --push-option, --repo, --recurse-submodules, --receive-pack --exec",
    options: { "--force-with-lease, --signed": "text?" },
    when: {
      "-n": { does: ["repository", "service-read"] },
      "+*, --mirror": { implies: "-f --force" },
      ":*, --mirror, --prune": { implies: "-d --delete" },
      "-f, --force-with-lease, +*": { destroys: "overwrites the commits on the remote that are not here" },
      "-d, :*": { destroys: "deletes a branch or tag from the remote" },
      "--mirror, --prune": { destroys: "deletes the remote's branches and tags that are not here" },
    },
  },
  "ls-remote": {
    flags: "-q --quiet, -t --tags, -h --heads, -b --branches, --refs, --get-url, --exit-code, --symref",
    values: "--sort",
    options: { "--upload-pack --exec": "code" },
  },
  clone: {
    flags:
      `${TRANSFER}, -n --no-checkout, --bare, --mirror, -l --local, --no-local, --no-hardlinks, -s --shared, ` +
      "--single-branch, --no-single-branch, --no-tags, --sparse, --shallow-submodules",
    values: `${DEPTH}, -b --branch, -o --origin, --revision`,
    options: { "--recurse-submodules --recursive": "text?", "-u --upload-pack, -c --config, --template": "code" },
  },
  remote: {
    flags: "-v --verbose",
    commands: {
      "get-url": { flags: "--push, --all" },
      "show, prune, update": { flags: "-n --dry-run, -p --prune" },
      add: { flags: "-f --fetch, --tags, --no-tags", values: "-t --track, -m --master" },
      "set-url, set-branches, rename, remove rm": { flags: "--push, --add, --delete" },
      "set-head": { flags: "-a --auto, -d --delete" },
    },
  },
  submodule: {
    flags: "-q --quiet, --recursive, --cached",
    commands: {
      "status, summary, init, sync": {},
      update: { flags: "--init, --remote, -f --force, --checkout, --merge, --rebase, -N --no-fetch", values: DEPTH },
      add: { flags: "-f --force", values: "-b --branch, --name, --depth" },
      deinit: { flags: "-f --force, --all" },
      foreach: { does: ["repository", "run"], operands: "rest" },
      "set-url, set-branch, absorbgitdirs": "run",
    },
  },
  lfs: {
    does: "run",
    commands: {
      "ls-files, status, version": { does: "repository", open: true },
      "fetch, pull, locks": {
        obeys: { ".lfsconfig": "[uU][rR][lL]" },
        does: ["repository", "service-read"],
        flags: "--all, --recent, --json, --local, --verify, --dry-run",
        values: "-I --include, -X --exclude, --path, --id, --limit",
      },
      lock: { does: "service-change", open: true },
      push: {
        does: "service-change",
        flags: "-d --dry-run, --all",
        when: { "-d=": { does: ["repository", "service-read"] } },
      },
      unlock: {
        does: "service-change",
        flags: "-f --force",
        when: { "-f": { destroys: "breaks another person's lock" } },
      },
      prune: { flags: "-f --force", when: { "-f": { destroys: "deletes large files that may be on no remote" } } },
    },
  },
  "send-email, imap-send, svn, p4, daemon, instaweb": { does: "service-change", open: true },
  "send-pack, http-push": { does: "service-change", open: true, destroys: "may overwrite or delete branches" },
  subtree: { does: "run", open: true, commands: { push: "service-change" } },
  "credential, credential-*": { does: "secret", open: true },
};

export const git: readonly ProgramSpec[] = [
  {
    program: "git",
    summary: "version control",
    // What is not listed may be an alias, which only the repository's configuration can explain.
    does: "repository",
    operands: "rest",
    globalsFirst: true,
    abbreviates: true,
    about: "--version, -v, --help, -h, --exec-path, --html-path, --man-path",
    flags:
      "-P --no-pager, -p --paginate, --no-optional-locks, --no-replace-objects, --no-advice, --no-lazy-fetch, " +
      "--literal-pathspecs, --bare",
    values: "-c, --git-dir, --work-tree",
    options: { "-C": "chdir", "--config-env, --namespace, --attr-source": "code", "--exec-path": "code?" },
    commands: {
      ...looking,
      ...working,
      ...refs,
      ...remotes,
      init: {
        flags: "-q --quiet, --bare",
        values: "-b --initial-branch, --object-format",
        options: { "--template": "code" },
      },
      config: {
        flags:
          "--global, --system, --local, --worktree, --get, --get-all, --get-regexp, --get-urlmatch, -l --list, " +
          "--add, --replace-all, --unset, --unset-all, --rename-section, --remove-section, -e --edit, --bool, --int, " +
          "--path, -z --null, --name-only, --includes, --no-includes, --show-origin, --show-scope, --all, --regexp",
        values: "-f --file, -t --type, --default",
        commands: { "get, list, set, unset, edit, rename-section, remove-section": {} },
      },
      "filter-branch, filter-repo": { does: ["repository", "run"], open: true },
      maintenance: { does: "service-change", open: true, commands: { run: "repository" } },
      "sparse-checkout": { does: "run", commands: { list: "repository" } },
    },
  },
];

export const examples: Examples = {
  "git status --short": "repository",
  "git -C sub log --oneline -5": "chdir sub; repository",
  "git diff --output=x": "repository; write x",
  "git log --min-parents --output=x": "repository; write x",
  "git diff --decorate-refs --output=x": "repository; write x",
  "git diff -L --output=x": "repository; run",
  "git restore --pathspec-from-file=.env": "repository; read .env",
  "git reflog write HEAD a b c": "repository; run",
  "git reflog expire -n --no-dry-run --all": "repository; run",
  "git stash import a": "repository; run",
  "git -c man.viewer=x help log": "run",
  "git -c man.viewer=x version --help": "run",
  "git commit -qF notes.txt": "repository; read notes.txt",
  "git grep -Oless x": "repository; run",
  "git fetch --upload-pack=x origin": "repository; run",
  "git push origin main": "repository; service-change",
  "git push -uf origin main": "repository; destructive service-change",
  "git push origin :old": "repository; destructive service-change",
  "git push -nf": "repository; service-read",
  "git push --dry-run": "repository; service-read",
  "git --version": "",
  "git co -b topic": "repository",
};
