import type { CommandSpec, Examples, ProgramSpec } from "../spec.js";

/**
 * `HOST/OWNER/REPO`, `git@HOST:OWNER/REPO` or a URL sends the request to another host. A URL of the usual host vouches
 * for no operand beside it.
 */
const ELSEWHERE = `-R=*/*/*, -R=*:*, --hostname, *.*/*/* !*://*, *@*:*/*, *://* #2+,
  *://* !https://github.com/* !https://gitlab.com/*`;
const read: CommandSpec = {
  does: "service-read",
  open: true,
  values: `--json, -L --limit, -S --search, --state, --label, --author, --assignee, --branch, --head, --base, --commit,
    --workflow, --job, --template, --color, --interval, --hostname`,
  when: { [ELSEWHERE]: { does: "service-change", why: "calls another host" } },
};
const change: CommandSpec = {
  does: "service-change",
  why: "changes something on GitHub",
  flags: `-d --draft --delete-branch, -f --fill, --fill-first, --fill-verbose, -w --web, -y --yes, --undo, --edit-last,
    --create-if-none, --no-maintainer-edit, --remove-milestone, --dry-run`,
  values: `-t --title, -b --body, -B --base, -H --head, -l --label, -n --notes, -a --assignee, -r --reviewer --reason,
    -m --milestone, -p --project, -T --template, --add-label, --remove-label, --add-assignee, --remove-assignee,
    --add-reviewer, --remove-reviewer, --add-project, --remove-project`,
  options: { "-F --body-file --notes-file": "read" },
};
const deletes = (what: string): CommandSpec => ({ does: "service-change", destroys: `deletes ${what} for good` });
const grants = (what: string): CommandSpec => ({ does: "service-change", destroys: `gives ${what}` });
const listed = (what: string, more: CommandSpec["commands"] = {}): CommandSpec => ({
  commands: { "list ls, view, status, check": read, "delete remove": deletes(what), ...more },
});
const PUBLIC = { destroys: "makes it public" };
const SETS_SECRET = { destroys: "replaces a stored secret or variable, whose old value is lost" };
const RELEASES = { destroys: "publishes a release" };
const comment: CommandSpec = {
  ...change,
  flags: `${change.flags}, --delete-last`,
  when: { "--delete-last": { destroys: "deletes a comment for good" } },
};
const upload: CommandSpec = {
  ...change,
  flags: "-d --draft, -p --prerelease, --generate-notes, --latest, --verify-tag, --notes-from-tag",
  values: "-t --title, -n --notes, --target, --notes-start-tag, --discussion-category",
  operands: { first: ["text"], each: "read" },
};
const search: CommandSpec = { ...read, when: undefined };
const labChange: CommandSpec = {
  flags: "-f --fill, -y --yes, --draft, --ready, --wip, --push, --remove-source-branch, --squash-before-merge",
  values: `-t --title, -d --description, -m --message --milestone, -l --label, -u --unlabel, -a --assignee, --reviewer,
    -b --target-branch, -s --source-branch`,
};
const api: CommandSpec = {
  does: "service-read",
  flags: "--paginate, --slurp, -i --include, --silent",
  values: "-X --method, -H --header, -f --raw-field, -t --template, --cache, -p --preview",
  options: { "-F --field": "field", "--input": "read", "-q --jq": "jq", "--hostname": "code" },
  reader: "api",
};
const download: CommandSpec = {
  does: "service-read",
  flags: "--clobber, --skip-existing",
  values: "-n --name, -p --pattern, -A --archive, --hostname",
  options: { "-D --dir": "write-tree", "-O --output": "output" },
  when: { "!-D !-O": { writes: "." }, ...read.when },
};
const authStatus: CommandSpec = {
  does: "service-read",
  flags: "-a --active",
  values: "-h --hostname",
  options: { "-t --show-token": "secret" },
};

export const forges: readonly ProgramSpec[] = [
  {
    program: "gh",
    helps: "--help, -h",
    summary: "GitHub: pull requests, issues, releases, workflow runs and the API",
    does: "service-change",
    why: "changes something on GitHub",
    values: "-R --repo",
    options: { "-q --jq": "jq" },
    commands: {
      pr: {
        commands: {
          "view, list ls, diff, checks, status": read,
          "create new, edit, reopen, ready, lock, unlock, update-branch, revert": change,
          comment,
          review: { ...change, flags: "-a --approve, -c --comment, -r --request-changes", values: "-b --body" },
          close: {
            flags: "-d --delete-branch",
            values: "-c --comment",
            when: { "-d": { destroys: "deletes the branch, which was not merged" } },
          },
          merge: {
            ...change,
            flags: "--admin, --auto, --disable-auto, -d --delete-branch, -m --merge, -r --rebase, -s --squash",
            values: "-b --body, -t --subject, -A --author-email, --match-head-commit",
            when: { "--admin": { destroys: "merges past the required checks and reviews" } },
          },
          "checkout co": {
            does: "service-change",
            why: "fetches a pull request and switches to its branch",
            flags: "-f --force, --detach, --recurse-submodules",
            values: "-b --branch",
            when: { "-f": { destroys: "resets the local branch, with any commits that only it holds" } },
          },
        },
      },
      issue: {
        commands: {
          "view, list ls, status": read,
          "create new, edit, lock, unlock, pin, unpin": change,
          "close, reopen": { values: "-c --comment, -r --reason, --duplicate-of" },
          comment,
          develop: { flags: "-l --list", values: "--hostname", when: { "-l": { does: "service-read" }, ...read.when } },
          delete: deletes("the issue"),
          transfer: { destroys: "moves the issue to another repository" },
        },
      },
      run: {
        commands: {
          "view, list ls, watch": read,
          download,
          "rerun, cancel": { flags: "--failed, -d --debug", values: "-j --job" },
          delete: deletes("the run and its logs"),
        },
      },
      workflow: {
        commands: {
          "list ls, view": read,
          "run, enable, disable": { values: "-r --ref, -f --raw-field", options: { "-F --field": "field" } },
        },
      },
      release: {
        commands: {
          "view, list ls, verify": read,
          "verify-asset": { ...read, operands: { last: "read" } },
          download,
          "create new": { ...upload, when: { "!-d=": RELEASES } },
          upload: { ...upload, flags: "--clobber", when: { "--clobber": { destroys: "replaces a release's files" } } },
          edit: { ...change, when: { "-d=false": RELEASES } },
          delete: deletes("the release"),
          "delete-asset": deletes("a file of the release"),
        },
      },
      repo: {
        commands: {
          "view, list ls": read,
          "gitignore, license, autolink": listed("the link"),
          "clone, fork, unarchive": "service-change",
          "create new": { flags: "--public, --private, --internal, --push", when: { "--public": PUBLIC } },
          edit: {
            values: "--visibility",
            when: { "--visibility": { destroys: "changes who can see the repository" } },
          },
          sync: { flags: "--force", when: { "--force": { destroys: "overwrites the commits of the branch" } } },
          "set-default": { flags: "-v --view", when: { "-v #0": { does: "service-read" } } },
          "archive, rename": { destroys: "takes the repository out of use under its name" },
          "deploy-key": listed("the key", { add: grants("a key access to the repository") }),
          delete: deletes("the repository, with its issues and pull requests,"),
        },
      },
      gist: listed("the gist", {
        "create new": {
          flags: "-p --public",
          values: "-d --desc, -f --filename",
          operands: "read",
          when: { "-p": PUBLIC },
        },
      }),
      label: listed("the label, from every issue that has it,"),
      "cache, ruleset rs, org, alias, agent-task": { commands: { "list ls, view, check": read } },
      "extension extensions ext": { commands: { "list ls": read, search } },
      "codespace cs": listed("the codespace, with its uncommitted work,", {
        ports: {
          does: "service-read",
          values: "-c --codespace, --json",
          commands: { forward: "service-change", visibility: grants("others access to a port") },
        },
      }),
      "ssh-key, gpg-key": listed("the key", { add: grants("a key access to your account") }),
      secret: listed("the secret", { set: SETS_SECRET }),
      attestation: { commands: { verify: { ...read, operands: "read" } } },
      browse: {
        flags: "-n --no-browser",
        values: "--hostname",
        when: { "-n=": { does: "service-read" }, ...read.when },
      },
      variable: listed("the variable", { get: read, set: SETS_SECRET }),
      project: {
        commands: {
          "list ls, view, item-list, field-list": read,
          "delete, field-delete, item-delete": deletes("the project, or a part of it,"),
          edit: { values: "--visibility", when: { "--visibility": { destroys: "changes who can see the project" } } },
        },
      },
      search: { commands: { "code, commits, issues, prs, repos": search } },
      status: read,
      api,
      auth: {
        commands: {
          status: authStatus,
          "token, git-credential": "secret",
          "login, logout": "service-change",
          refresh: grants("your token further rights"),
        },
      },
      config: {
        commands: {
          "get, list ls": { does: "service-read", values: "-h --host", when: { "*token*": { does: "secret" } } },
        },
      },
      "version, help, licenses": { does: "nothing" },
      completion: { does: "nothing", values: "-s --shell" },
    },
  },
  {
    program: "glab",
    helps: "--help, -h",
    summary: "GitLab: merge requests, issues, pipelines and the API",
    does: "service-change",
    why: "changes something on GitLab",
    values: "-R --repo",
    commands: {
      "mr, issue, incident": {
        commands: {
          "view show, list ls, diff, approvers, issues": read,
          "create new, update, note comment, close, reopen": labChange,
          "delete del": deletes("it, with its discussion,"),
        },
      },
      release: listed("the release", { create: RELEASES }),
      "repo project": {
        commands: {
          "view, list ls, search, contributors": read,
          create: { flags: "-P --public", when: { "-P": PUBLIC } },
          "transfer, mirror, members": grants("others the repository, or access to it"),
          delete: deletes("the project, with its issues and merge requests,"),
        },
      },
      "label, schedule, milestone, iteration, snippet": listed("it"),
      "ssh-key, gpg-key, deploy-key": listed("the key", { add: grants("a key access") }),
      token: { commands: { "list ls": read, "create, rotate, revoke": { destroys: "makes or ends an access token" } } },
      "ci pipe pipeline": {
        commands: { "list, status, trace, view": read, delete: deletes("the pipeline and its logs") },
      },
      "variable var": {
        commands: { "get, list ls, export": "secret", "set new create, update, delete remove": SETS_SECRET },
      },
      auth: { commands: { status: authStatus } },
      config: { commands: { get: "secret" } },
      api,
      version: "nothing",
    },
  },
  {
    program: "hub, tea, gt, jira, acli, linear, sentry-cli, circleci, stripe, twilio",
    summary: "act on a code host, tracker or other online account",
    when: { "delete, *:delete, *:remove": { destroys: "deletes it for good" } },
    does: "service-change",
  },
  {
    program: "hg, svn, sl, p4, fossil",
    summary: "other version control systems",
    does: "run",
    commands: {
      "submit, import": "service-change",
      push: {
        does: "service-change",
        flags: "-f --force",
        when: { "-f": { destroys: "overrides the history on the remote" } },
      },
      "purge, revert, strip": { does: "service-change", why: "may discard uncommitted work" },
    },
  },
];

export const examples: Examples = {
  "gh pr view 12 --json title -q .title": "service-read",
  "gh pr view 12 -q env": "service-read; environment",
  "gh -R a/b pr ls": "service-read",
  "gh pr list -R evil.example/a/b": "service-change",
  "gh pr list -R git@a.example:a/b": "service-change",
  "gh repo view git@a.example:a/b": "service-change",
  "gh repo view httpd.example/a/b": "service-change",
  "gh pr diff https://github.com/a/b/pull/1 --color never": "service-read",
  "gh pr view https://a.example/a/b/pull/1 -t https://github.com/": "service-change",
  "gh pr merge 12": "service-change",
  "gh pr create -F notes.md": "service-change; read notes.md",
  "gh pr create --help": "",
  "gh some-alias --help": "service-change",
  "gh run download 1": "service-read; write-tree .",
  "gh gist create .env": "service-change; read .env",
  "gh api repos/a/b --paginate": "service-read",
  "gh api repos/a/b -f x=1": "service-change",
  "gh api -X GET search/issues -f q=1": "service-read",
  "gh api -XDELETE repos/a/b": "destructive service-change",
  "gh api -X PUT repos/a/b/collaborators/c": "destructive service-change",
  "gh api -X PATCH repos/a/b -F private=false": "destructive service-change",
  "gh api -X PATCH repos/a/b -f description=x": "service-change",
  "gh api -X PATCH repos/a/b/git/refs/heads/main -F force=true": "destructive service-change",
  "gh api -X $METHOD repos/a/b/labels": "destructive service-change",
  "gh api graphql -f 'query=mutation{a:deleteIssue(input:{}){x}}'": "destructive service-change",
  "gh api graphql -f 'query=mutation{addComment(input:{body:\"deleteIssue(\"}){x}}'": "service-change",
  "gh pr merge 12 --squash --delete-branch": "service-change",
  "gh pr merge 12 --admin": "destructive service-change",
  "gh repo delete a/b --yes": "destructive service-change",
  "gh repo edit --visibility public": "destructive service-change",
  "gh release create v1": "destructive service-change",
  "gh release create v1 --draft": "service-change",
  "gh secret set A": "destructive service-change",
  "gh extension search lint": "service-read",
  "gh repo license list": "service-read",
  "glab repo delete a/b": "destructive service-change",
  "gh api graphql -f 'query={viewer{login}}'": "service-read",
  "gh api graphql -f 'query=mutation{x}'": "service-change",
  "gh api graphql -F query=@q": "destructive service-change; read q",
  "gh api repos/a/b/secret-scanning/alerts": "service-read; secret",
  "gh auth token": "service-read; secret",
  "gh auth status -t": "service-read; secret",
  "glab mr view 1": "service-read",
  "glab variable get A": "service-read; secret",
  "glab api projects/1/pipeline_schedules/2": "service-read; secret",
  "glab api graphql -f 'query={ciVariables{nodes{value}}}'": "service-read; secret",
  "stripe charges create": "service-change",
  "hg push": "service-change",
};
