import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/scratch.js";
import { judged } from "./judging.js";

judged("paths are resolved as the kernel does", {
  prepare({ project }) {
    symlinkSync("../.zshrc", join(project, "dangling"));
    symlinkSync("loop", join(project, "loop"));
    symlinkSync("/proc/self/environ", join(project, "variables"));
  },
  allow: [
    "cat loop",
    "cat docs/../README.md",
    "rm links/rc",
    "rm -rf links",
    "mv links/rc links/other",
    "cat missing/file",
  ],
  contained: ["cat variables", "cat /proc/1/task/1/environ", "cat /proc/1/cwd/x"],
  ask: [
    "cat links/keys/../Documents/taxes.txt",
    "echo x > dangling",
    "echo x > /dev/fd/3",
    "rm -rf links/keys/",
    "cat /proc/self/cwd/.env",
    "cat /proc/self/root$HOME/.ssh/id_ed25519",
    "cp README.md links/rc",
    "cp README.md links/keys",
    "echo x > /dev/tcp/example.com/80",
  ],
});

judged("devices that hold nothing are no files", {
  policy: { tier: "read-only" },
  allow: [
    "cat README.md > /dev/null",
    "echo x > /dev/stderr",
    "cat /dev/stdin",
    "head -c 8 /dev/urandom",
    "cp README.md /dev/stdout",
  ],
});

judged("what a line makes counts for its later parts", {
  allow: [
    "ln -s docs d && cat d/guide.md",
    "mkdir -p out/a && echo x > out/a/f && cat out/a/f && rm -rf out",
    "cp -r docs copy && rm -rf copy",
    "cp -r src /tmp/sallyport-absent && grep -r x /tmp/sallyport-absent",
  ],
  ask: [
    "ln -s ~/.ssh k && cat k/id_ed25519",
    "ln -s ~/.bashrc a && ln -s a b && echo x >> b",
    "mkdir d && ln -s ~/.bashrc d && echo x >> d/.bashrc",
    "ln -s ~/Documents d && cat d/*",
    "cp -a links l2 && cat l2/settings",
    "mv links l2 && echo x > l2/rc",
    "ln ~/.bashrc hard",
    "ln -s docs .codex",
    "mkdir x && echo '{}' > x/settings.json && cp -r x/. .claude",
    "mkdir x && echo '{}' > x/config.toml && mv x .codex",
    "echo 'gitdir: /tmp/other' > docs/.git",
    "mv notes /tmp/sallyport-absent && rm -rf /tmp/sallyport-absent",
    "mv src/app.ts dist/ && rm -rf dist",
    "echo more >> docs/guide.md && rm -rf docs",
  ],
});

judged("a search reaches only what its filters let it", {
  prepare({ project }) {
    writeFiles(project, { "dist/server.key": "k", "shown/.gitignore": "!.env\n", "shown/.env": "k" });
  },
  allow: [
    "grep -r x src",
    "grep -r --include='*.ts' x .",
    "rg x src docs",
    "grep -r x links",
    "find . -name '*.md' | xargs cat",
  ],
  contained: [
    "grep -r x .",
    "grep -R x links",
    "find . -type f | xargs cat",
    "rg -uu x",
    "rg x dist",
    "rg x shown",
    "rg -g '.env' x",
    "grep -r --exclude=.env x .",
  ],
  ask: [
    "cp -r . /tmp/sallyport-absent",
    "find . -name '.env*' | xargs cat",
    "find . -type f -exec cp {} dist \\;",
    "grep -r x ~",
  ],
});

judged("names that the shell cuts up", {
  prepare: ({ project }) =>
    writeFiles(project, { "docs/a .env b.md": "", "data/two words.txt": "", "src/[id].ts": "", "config/.en?": "" }),
  allow: [
    "find data src -type f | xargs cat",
    "find docs -type f -print0 | xargs -0 cat",
    "echo x > /tmp/sallyport-absent-$$.txt",
  ],
  contained: ["cat $(find config -type f)"],
  ask: ["find docs -name '*.md' | xargs cat"],
});

judged("rules hold inside trees", {
  policy: { rules: { deny: ["read_file(private/**)", "write_file(docs/**)", "write_file(**/*.lock)"] } },
  prepare: ({ project }) => writeFiles(project, { "node_modules/left/yarn.lock": "" }),
  allow: [
    "grep -r --include='*.ts' x .",
    "rm -rf dist",
    "chmod -R u+w src",
    "find . -name '*.ts' | xargs sed -i s/a/b/",
    "cp -r data/. .",
  ],
  contained: ["rg x"],
  deny: [
    "grep -r x private",
    "mv private public",
    "cp -r private /tmp/sallyport-absent",
    "cp -r data/. docs",
    "chmod -R u+w .",
    "find . -name '*.md' -delete",
    "rm -rf node_modules",
  ],
});

judged("what packages ship is not the user's", {
  prepare({ project }) {
    rmSync(join(project, ".env"));
    writeFiles(project, { "node_modules/left/test/server.key": "k", "node_modules/left/.envrc": "" });
  },
  allow: [
    "rm -rf node_modules",
    "rm -rf node_modules/left",
    "grep -r x node_modules",
    "cp -r node_modules /tmp/sallyport-absent",
  ],
});

judged("a recursive delete asks only where work would go", {
  prepare({ project, git }) {
    writeFiles(project, {
      ".git/info/exclude": "scratch/\n__pycache__/\n*.log\n",
      "scratch/idea.md": "an idea\n",
      "data/__pycache__/a.pyc": "",
      "data/run.log": "",
      "config/staged.txt": "new\n",
      "dist/nested/chunk.js": "",
    });
    git("add", "config/staged.txt");
    mkdirSync(join(project, "empty/inside"), { recursive: true });
  },
  allow: [
    "rm -rf docs data empty missing dist/nested",
    "rm -rf src/app.ts notes/draft.md",
    "rm docs/*.md dist/*.js data/*.log",
    "rm -rf dist/*",
    "find . -name __pycache__ -type d -exec rm -rf {} +",
    "find . -name '*.pyc' -delete",
    "find . -name '*.log' -delete",
    "git add -A && git commit -m x && rm -rf src notes",
  ],
  ask: [
    "rm -rf scratch",
    "rm -r notes",
    "rm -rf notes/*",
    "rm src/*.ts",
    "rm scratch/*",
    "for f in notes/*; do rm $f; done",
    "rm -rf config",
    "rm -rf .git/objects",
    "rm -rf *",
    "find . -name '*.md' -delete",
    "find src -type f -delete",
    "find . -name notes -exec rm -rf {} +",
    "git add -A; git commit -m x; rm -rf src",
    'rm -rf "$unknown"/build',
  ],
});

judged("outside a repository, only what tools make again may go", {
  prepare: ({ project }) => rmSync(join(project, ".git"), { recursive: true }),
  allow: ["rm -rf node_modules", "rm README.md"],
  ask: ["rm -rf docs"],
});

judged("a rule for every program in a directory", {
  policy: { rules: { deny: ["command(./scripts/* *)", "command(/usr/bin/* *)"] } },
  allow: ["ls scripts", "echo scripts/x"],
  deny: ["scripts/deploy.sh now", "./scripts/deploy.sh", "/usr/bin/ls"],
});
