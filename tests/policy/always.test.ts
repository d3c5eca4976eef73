// What an answer of "always" reaches, through the built command line. Commands are only judged.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { judgeAll, judged } from "../analysis/judging.js";
import { makeScratch, writeFiles } from "../support/scratch.js";

const KUBECONFIG = `current-context: dev
contexts:
  - { name: dev, context: { namespace: shop } }
  - { name: prod, context: {} }
`;

const scratch = makeScratch();
afterAll(scratch.remove);
scratch.git("remote", "add", "fork", "git@example.com:someone/project.git");
scratch.git("tag", "first");
scratch.git("branch", "live-site");
scratch.git("update-ref", "refs/remotes/origin/live-site", "HEAD");
scratch.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/live-site");
scratch.git("switch", "-qc", "fix");
writeFiles(scratch.project, {
  "compose.yaml": "services:\n  web:\n    volumes: ['.:/app', 'data:/data']\n",
  "host.yaml": "services:\n  web:\n    volumes: [{ type: bind, source: /var/run/docker.sock, target: /s }]\n",
  "root.yaml": "include: [privileged.yaml]\n",
  "privileged.yaml": "\uFEFFservices:\r\n  web:\r\n    privileged: true\r\n",
  "k8s/app.yaml": "kind: Deployment\n---\nkind: Service\n",
  "other.yaml": "kind: Deployment\nmetadata: { namespace: billing }\n",
  "binding.yaml": "kind: RoleBinding\n",
  "drop.sql": "-- tidy\nDROP TABLE users;\n",
  "seed.sql": "insert into notes values ('drop table users');\n",
  "package.json": JSON.stringify({
    scripts: { fresh: "npm run wipe && node seed.js", wipe: "knex migrate:rollback --all" },
  }),
});
writeFiles(scratch.home, {
  ".kube/config": KUBECONFIG,
  ".config/tool/a.json": "{}",
  ".config/tool/b/c.json": "{}",
  ".config/other/a.json": "{}",
  ".config/gh/config.yml": "",
  ".config/gh/hosts.yml": "",
  ".claude/settings.json": "{}",
  ".claude/projects/app/1.jsonl": "",
  ".claude/projects/other/1.jsonl": "",
  ".codex/config.toml": "",
  ".codex/worktrees/1/app/a.ts": "",
  "Documents/letter.txt": "",
  "code/list.txt": "",
  "code/lib/src/a.ts": "",
  "code/lib/README.md": "",
  "code/lib/.env": "",
  "code/second/README.md": "",
});
for (const checkout of ["code/lib", ".codex", ".codex/worktrees/1/app"])
  execFileSync("git", ["init", "-q", join(scratch.home, checkout)], { env: scratch.env });

function always(first, { allows = [], asks = [] }) {
  test(first, () => {
    const [{ decision, remedy }] = judgeAll(scratch, [first]);
    expect(decision).toBe("ask");
    const commands = [first, ...allows, ...asks];
    const verdicts = judgeAll(scratch, commands, { rules: { allow: remedy } });
    expect(
      commands.filter((_, index) => verdicts[index].decision === "allow"),
      remedy.join(" "),
    ).toEqual([first, ...allows]);
  });
}

describe("after always", () => {
  always("git push -u origin fix", {
    allows: [
      "git push",
      "git -C src push origin HEAD",
      "git push origin fix:refs/heads/other",
      "git push git@example.com:dev/project new",
      "git switch -c next-fix && git push -u origin HEAD",
    ],
    asks: [
      "git push origin main",
      "git push origin live-site",
      "git push origin HEAD:main",
      "git push origin fix main",
      "git switch main && git push",
      "git switch main; git push",
      "git push origin first",
      "git tag second && git push origin second",
      "git push --tags",
      "git push --follow-tags",
      "git push --all",
      "git push fork fix",
      "git push --force-with-lease",
      "git push origin +fix",
      "git push origin --delete fix",
      "git -c remote.origin.push=+HEAD:main push",
      "git -c core.sshCommand=./x push",
      'git push origin "$(cat README.md)"',
    ],
  });
  always("git push origin first", {
    allows: ["git push --tags", "git push origin first:second"],
    asks: ["git push origin first:main", "git push origin first:live-site", "git push origin first~0:live-site"],
  });
  always("git push --force-with-lease", {
    asks: ["git switch main && git push --force-with-lease", "git push --force"],
  });
  always("gh pr create --title a --body b", {
    allows: [
      "gh issue comment 4 -R dev/project --body a",
      "gh pr edit https://github.com/dev/project/pull/4 --add-label a",
      "gh api repos/dev/project/pulls/4/comments/5/replies -f body=a",
      "gh api -X PATCH 'repos/{owner}/{repo}/pulls/4' -f title=a",
      `gh api graphql -f 'query=mutation { resolveReviewThread(input: {threadId: "a"}) { thread { id } } }'`,
    ],
    asks: [
      "gh pr merge 4",
      "gh pr review 4 --approve",
      "gh pr close 4 --delete-branch",
      "gh issue delete 4",
      "gh pr comment 4 -R other/project --body a",
      "GH_REPO=other/project gh pr comment 4 --body a",
      "gh pr comment https://github.com/other/project/pull/4 --body a",
      "gh api -X PUT repos/dev/project/pulls/4/merge",
      "gh api -X DELETE repos/dev/project/issues/comments/4",
      "gh api repos/dev/project/issues/../hooks -f a=b",
      "gh api -X PATCH repos/dev/project -f name=a",
      `gh api graphql -f 'query=mutation { addComment(input: {}) { a } b: mergePullRequest(input: {}) { a } }'`,
    ],
  });
  always("cat ../code/lib/src/a.ts", {
    allows: ["cat ../code/lib/README.md", "git -C ../code/lib log"],
    asks: ["cat ../code/lib/.env", "cat ../code/second/README.md", "touch ../code/lib/a"],
  });
  always("cat ~/.config/tool/a.json", {
    allows: ["cat ~/.config/tool/b/c.json"],
    asks: ["cat ~/.config/other/a.json"],
  });
  always("cat ~/.config/gh/config.yml", { asks: ["cat ~/.config/gh/hosts.yml"] });
  always("cat ~/.claude/settings.json", {
    asks: ["cat ~/.claude/projects/app/1.jsonl", "cat ~/.claude/history.jsonl"],
  });
  always("cat ~/.claude/projects/app/1.jsonl", {
    allows: ["cat ~/.claude/projects/app/2.jsonl"],
    asks: ["cat ~/.claude/projects/other/1.jsonl", "cat ~/.claude/settings.json"],
  });
  always("cat ~/.codex/config.toml", { asks: ["cat ~/.codex/sessions/1.jsonl"] });
  always("cat ~/.codex/worktrees/1/app/a.ts", {
    allows: ["cat ~/.codex/worktrees/1/app/b.ts"],
    asks: ["cat ~/.codex/config.toml"],
  });
  always("cat ~/.pi/notes.txt", { asks: ["cat ~/.pi/agent/sessions/app/1.jsonl"] });
  always("cat ~/Documents/letter.txt", { asks: ["cat ~/Documents/taxes.txt"] });
  always("cat ~/code/list.txt", { asks: ["cat ~/code/lib/README.md"] });
  always("cat ~/.bashrc", { asks: ["cat ~/.gitconfig"] });
  always("docker compose up -d", {
    allows: [
      "docker build -t app .",
      "docker-compose down",
      "docker compose exec web python manage.py migrate",
      'docker run --rm -v "$PWD":/app app ls',
      "docker restart project-web-1",
    ],
    asks: [
      "docker compose down -v",
      "docker compose -p other down",
      "docker compose -f host.yaml up",
      "docker compose -f root.yaml up",
      "docker compose exec web python manage.py flush",
      "docker compose exec -T db psql < drop.sql",
      "docker compose run web sh -c 'cd app && bin/rails db:drop'",
      "docker compose exec web npm run fresh",
      "docker stop billing-db",
      "docker run -v ~:/home app",
      "docker run --mount type=bind,src=/,dst=/host app",
      "docker run -v ./.env:/e app",
      "docker --context prod compose up",
      "docker build ~",
      "docker push app",
      "docker system prune",
    ],
  });
  always("kubectl rollout restart deploy/web", {
    allows: [
      "kubectl -n shop --context dev scale deploy web --replicas 2",
      "kubectl apply -f k8s",
      "kubectl delete pod a",
      "helm upgrade app chart",
    ],
    asks: [
      "kubectl -n billing delete pod a",
      "kubectl --context prod -n shop delete pod a",
      "kubectl apply -f other.yaml",
      "kubectl apply -f binding.yaml",
      "kubectl apply -k k8s",
      "kubectl create namespace a",
      "kubectl delete pvc data",
      "kubectl exec db -- psql -c 'truncate users'",
      "helm uninstall app",
    ],
  });
  always("ssh dev@build.example uptime", {
    allows: [
      "ssh -t build.example 'cd app && git pull'",
      "scp README.md build.example:",
      "ssh build.example rm -rf /tmp/build",
      "ssh build.example bash <<'E'\nls\nE",
    ],
    asks: [
      "ssh other.example uptime",
      "ssh -o HostName=other.example build.example uptime",
      "ssh -A build.example uptime",
      "ssh build.example 'cd app && php artisan migrate:fresh'",
      `ssh build.example "docker exec db psql -c 'DROP DATABASE app'"`,
      "ssh build.example sudo rm -rf /srv/app",
      "ssh build.example rm -rf /tmp/build/../../srv/app",
      "ssh build.example bash <<'E'\nredis-cli flushall\nE",
      'ssh build.example "$(cat README.md | rev)"',
    ],
  });
  always("sudo apt-get install -y jq", {
    allows: ["sudo apt update", "sudo apt-get -y install curl"],
    asks: ["sudo apt-get purge jq", "sudo apt-get install ./a.deb", "sudo apt-get -o A=b install jq", "sudo ls"],
  });
  always("sudo systemctl restart web", { allows: ["sudo systemctl restart db"], asks: ["sudo systemctl disable web"] });
  always("psql app -c 'insert into t values (1)'", {
    allows: ["psql -d app -f seed.sql", "psql app -c 'delete from t where id = 1'"],
    asks: [
      "psql other -c 'insert into t values (1)'",
      "psql app -f drop.sql",
      "psql app <<< 'truncate t'",
      "psql app -c '\\! ls'",
    ],
  });
});

test("no rule is saved that could not match again, or that opens home", () => {
  const verdicts = judgeAll(scratch, [
    "kill 4194000",
    "gh pr merge 4 --admin",
    "git -C ~/.config log",
    "git -C ~ log",
    "git status",
  ]);
  expect(verdicts.flatMap(({ remedy }) => remedy)).toEqual([]);
});

test.each(["command(git push origin main)", "command(git push * main)", "change(push * branch main)"])(
  "a deny on %s holds however the push is spelt",
  (rule) => {
    const commands = [
      "git switch main && git push",
      "git push origin HEAD:refs/heads/main",
      "git push --all",
      "git push",
    ];
    const verdicts = judgeAll(scratch, commands, { rules: { deny: [rule], allow: ["command(git push *)"] } });
    expect(verdicts.map(({ decision }) => decision)).toEqual(["deny", "deny", "deny", "allow"]);
  },
);

const WIPES = [
  "php artisan migrate:fresh",
  "bin/rails db:drop",
  "uv run alembic downgrade base",
  "./manage.py flush",
  "npm run fresh",
  "make db-reset",
  "pnpm --filter @shop/api again",
  "composer again",
  "pnpm prisma migrate reset",
  "php bin/console doctrine:database:drop",
];
const prepare = ({ project }) =>
  writeFiles(project, {
    "apps/api/package.json": JSON.stringify({ scripts: { again: "typeorm schema:drop" } }),
    "composer.json": JSON.stringify({ scripts: { again: ["@php artisan down", "@php artisan db:wipe"] } }),
    "package.json": JSON.stringify({ scripts: { fresh: "yarn empty", empty: "knex migrate:rollback" } }),
  });

judged("a wipe that can reach no database", { prepare, contained: WIPES });

judged("a wipe behind an opened port", {
  prepare,
  policy: {
    rules: { allow: ["write_url(localhost:5432)", "command(npm run *)", "command(bundle exec rake db:reset)"] },
  },
  ask: WIPES,
  contained: ["php artisan migrate", "npm test", "bundle exec rake db:reset"],
});

judged("a push that the repository's settings force", {
  prepare: ({ git }) => git("config", "remote.origin.mirror", "true"),
  policy: { rules: { allow: ["command(git push *)", "change(push *)"] } },
  ask: ["git push"],
});
