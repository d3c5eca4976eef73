import type { CommandSpec, Examples, ProgramSpec } from "../spec.js";

const REVISIONS = "-r --revision --revisions, -f --from, -t --to --into, -T --template, -n --limit, --context";
const PLACES = "-o -d --onto --destination, -A --insert-after --after, -B --insert-before --before";

/** jj's options name revisions and formats. Only `--tool` and the settings name code. */
const local: CommandSpec = {
  flags: "-p --patch, -s --summary, --stat, --types, --name-only, --git, --color-words, --no-patch, -i --interactive",
  values: `${REVISIONS}, ${PLACES}, -m --message, -c --changes-in`,
  options: { "--tool": "code" },
};

const naming: CommandSpec = {
  flags: "-B --allow-backwards, -a --all-remotes",
  values: "-r --revision --to, -T --template, --remote",
};

export const jj: readonly ProgramSpec[] = [
  {
    program: "jj",
    summary: "version control",
    does: "repository",
    open: true,
    about: "--version, -V, --help, -h",
    flags: "--ignore-working-copy, --ignore-immutable, --quiet, --no-pager, -h --help",
    values: "-R --repository, --at-operation --at-op, --color",
    options: { "--config, --config-file, --config-toml": "code" },
    commands: {
      "status st, log, diff, show, interdiff, evolog evolution-log obslog, root": local,
      "commit ci, describe desc, new, edit, squash amend, split, absorb, duplicate, metaedit": local,
      "abandon, restore, revert backout, parallelize, simplify-parents, undo, redo, diffedit, sign, unsign": local,
      "next, prev": { flags: "-e --edit, -n --no-edit" },
      rebase: { values: `-r --revision --revisions, -s --source, -b --branch, ${PLACES}` },
      resolve: { flags: "-l --list", values: "-r --revision", options: { "--tool": "code" } },
      "bookmark b branch, tag": {
        ...naming,
        commands: { "list l, create c, set s, move m, rename r, delete d, forget f, track t, untrack, advance a": {} },
      },
      file: {
        ...local,
        commands: { "list, show, annotate, chmod, track, untrack": {}, search: { values: "-p --pattern" } },
      },
      "operation op": {
        ...local,
        commands: { log: { flags: "-d --op-diff" }, "show, diff, restore, revert undo, abandon, integrate": {} },
      },
      workspace: {
        values: "--name, -r --revision, -m --message",
        commands: { "list, root, add, forget, rename, update-stale": {} },
      },
      config: {
        flags: "--user, --repo, --workspace",
        commands: { "get g, list l, path p, set s, unset u, edit e": {} },
      },
      git: {
        values: "--remote, -b --bookmark --branch, --depth",
        commands: {
          push: {
            does: "service-change",
            why: "publishes to a remote",
            flags: "--dry-run, --deleted",
            values: "-r --revision --revisions, -c --change, --named",
            when: {
              "--dry-run": { does: "service-read" },
              "--deleted": { destroys: "deletes bookmarks from the remote" },
            },
          },
          fetch: { does: ["repository", "service-read"] },
          init: { options: { "--git-repo": "write" } },
          "clone, import, export, root": {},
          remote: { commands: { "list, add, remove, rename, set-url": {} } },
        },
      },
      util: {
        commands: {
          "gc, snapshot": {},
          "completion, config-schema, markdown-help": "nothing",
          exec: { does: "run", operands: "command" },
        },
      },
      sparse: { commands: { list: {} } },
      gerrit: "service-change",
      "help, version": "nothing",
    },
  },
];

export const examples: Examples = {
  "jj log -r main --no-graph -T description": "repository",
  "jj diff --tool ./x": "repository; run",
  "jj --config ui.pager=x st": "repository; run",
  "jj next -n --config=ui.editor=x": "repository; run",
  "jj op log -d --tool=./x": "repository; run",
  "jj git push -b main": "service-change",
  "jj git fetch": "repository; service-read",
};
