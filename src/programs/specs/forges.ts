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
  values: "-t --title, -b --body, -B --base, -H --head, -l --label, -n --notes",
  options: { "-F --body-file --notes-file": "read" },
};
const listed: CommandSpec = {
  commands: { "list ls, view, status, check": read, "create, delete, edit, add, remove": "service-change" },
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
    summary: "GitHub: pull requests, issues, releases, workflow runs and the API",
    does: "service-change",
    why: "changes something on GitHub",
    values: "-R --repo",
    options: { "-q --jq": "jq" },
    commands: {
      pr: {
        commands: {
          "view, list ls, diff, checks, status": read,
          "create new, edit, comment, review, merge, close, reopen, ready": change,
          "checkout co": { does: "service-change", why: "fetches a pull request and switches to its branch" },
        },
      },
      issue: {
        commands: { "view, list ls, status": read, "create new, edit, comment, close, reopen, delete": change },
      },
      run: { commands: { "view, list ls, watch": read, download, "rerun, cancel, delete": "service-change" } },
      release: {
        commands: {
          "view, list ls": read,
          download,
          "create new, upload": { ...change, operands: { first: ["text"], each: "read" } },
          "edit, delete": change,
        },
      },
      repo: { commands: { "view, list ls": read, "create new, clone, fork, delete, edit, sync": "service-change" } },
      gist: {
        commands: { "view, list ls": read, "create new": { values: "-d --desc, -f --filename", operands: "read" } },
      },
      "workflow, label, cache, secret, ruleset rs, org, ssh-key, gpg-key, extension ext, alias, codespace cs": listed,
      variable: { commands: { "list ls, get": read } },
      project: { commands: { "list ls, view, item-list, field-list": read } },
      search: { commands: { "code, commits, issues, prs, repos": { ...read, when: undefined } } },
      status: read,
      api,
      auth: {
        commands: { status: authStatus, "token, git-credential": "secret", "login, logout, refresh": "service-change" },
      },
      config: {
        commands: {
          "get, list ls": { does: "service-read", values: "-h --host", when: { "*token*": { does: "secret" } } },
        },
      },
      "version, help": { does: "nothing" },
    },
  },
  {
    program: "glab",
    summary: "GitLab: merge requests, issues, pipelines and the API",
    does: "service-change",
    why: "changes something on GitLab",
    values: "-R --repo",
    commands: {
      "mr, issue, release, repo, label, incident, schedule": { commands: { "view show, list ls, diff, search": read } },
      "ci pipe pipeline": { commands: { "list, status, trace": read } },
      "variable var": { commands: { "get, list ls, export": "secret" } },
      auth: { commands: { status: authStatus } },
      config: { commands: { get: "secret" } },
      api,
      version: "nothing",
    },
  },
  {
    program: "hub, tea, gt, jira, acli, linear, sentry-cli, circleci, stripe, twilio",
    summary: "act on a code host, tracker or other online account",
    does: "service-change",
  },
  {
    program: "hg, svn, sl, p4, fossil",
    summary: "other version control systems",
    does: "run",
    commands: {
      "push, submit, import": "service-change",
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
  "gh api -XDELETE repos/a/b": "service-change",
  "gh api graphql -f 'query={viewer{login}}'": "service-read",
  "gh api graphql -f 'query=mutation{x}'": "service-change",
  "gh api graphql -F query=@q": "service-change; read q",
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
