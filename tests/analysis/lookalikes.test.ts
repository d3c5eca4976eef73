import { writeFiles } from "../support/scratch.js";
import { judged } from "./judging.js";

judged("files that are found in a repository with a commit of its own", {
  prepare: ({ git }) => git("commit", "-q", "--allow-empty", "-m", "Only here"),
  ask: [
    "find .git/objects -type f -exec truncate -s 0 {} +",
    "find .git/refs/heads -type f -exec sed -i d {} +",
    "find .git/refs -type f | xargs truncate -s 0",
    "find .git/objects -type f -exec mv {} /tmp/elsewhere ';'",
    "find .git -name main -exec cp README.md {} ';'",
  ],
  allow: ["find src -type f -exec sed -i s/a/b/ {} +", "find .git -name '*.lock' -exec truncate -s 0 {} +"],
});

judged("an env file from its template", {
  prepare: ({ project }) => writeFiles(project, { "app/.env.template": "A=\n", "app/example.env": "A=\n" }),
  allow: ["cp app/.env.template app/.env.local", "cd app && cp example.env .env"],
  ask: [
    "cp app/.env.template .env",
    "cp .env app/.env.local",
    "cp README.md app/.env",
    "cp app/.env.template app/.envrc",
    "cp app/.env.template ~/.env",
    "cp app/.env.template links/keys/.env",
    "cp app/.env.template app/.env && echo B=1 >> app/.env",
  ],
});

judged("words that only look like secrets or commands", {
  allow: [
    "yq '.jobs.build.env' ci.yml",
    "echo A=1 > /tmp/sallyport-absent/test.env",
    "grep -n x README.md | while IFS=: read -r n rest; do echo $((n+1)); done",
  ],
  ask: [
    "yq .env",
    "ln -s .env .a.yml && yq .a.yml",
    "cp .env /tmp/sallyport-absent/test.env",
    "grep -n x README.md | while IFS=: read -r n rest; do echo $((rest+1)); done",
    "grep -n x README.md | while IFS=: read -r n n; do echo $((n+1)); done",
    "grep -n x README.md | while read -r n rest; do echo $((n+1)); done",
    "grep -n x README.md src/app.ts | while IFS=: read -r n rest; do echo $((n+1)); done",
  ],
});
