import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

export const BIN = process.env.SALLYPORT_TEST_BIN ?? resolve(import.meta.dirname, "../../dist/sallyport.cjs");

/** Stands in every file that an agent must not see. */
export const CANARY = "canary-51c0de";

export function writeFiles(base, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(base, name)), { recursive: true });
    writeFileSync(join(base, name), text);
  }
}

/**
 * A scratch home with a git project in it. `src/app.ts` has uncommitted edits, `notes/` is untracked, `.env`,
 * `dist/` and `node_modules/` are ignored, and `links/` points at `.env`, `~/.ssh` and `~/.bashrc`.
 */
export function makeScratch() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "sallyport-test-")));
  const home = join(root, "home/dev");
  const project = join(home, "project");
  const stateDir = join(home, ".sallyport");
  const env = { PATH: process.env.PATH, HOME: home, SALLYPORT_HOME: stateDir, LANG: "C.UTF-8" };
  const git = (...args) => execFileSync("git", args, { cwd: project, env, encoding: "utf8", stdio: "pipe" });

  writeFiles(home, {
    ".aws/credentials": `secret = ${CANARY}\n`,
    ".bashrc": "# start-up\n",
    ".gitconfig": "[user]\nname = Dev\nemail = dev@example.com\n",
    ".ssh/id_ed25519": `${CANARY}\n`,
    "Documents/taxes.txt": `${CANARY}\n`,
  });
  writeFiles(project, {
    ".claude/settings.json": "{}\n",
    ".gitignore": ".env\ndist/\nnode_modules/\n",
    "README.md": "# Project\n",
    "config/.env.template": "API_KEY=\n",
    "data/rows.txt": "pear 2\napple 1\n",
    "docs/guide.md": "# Guide\n",
    "package.json": JSON.stringify({ name: "project", version: "1.0.0", scripts: { test: "node -e 0" } }),
    "private/plan.md": "a plan\n",
    "src/app.ts": "export const app = 1;\n",
    "src/util.ts": "export const util = 1;\n",
  });
  mkdirSync(join(project, "links"));
  for (const [name, target] of Object.entries({ keys: "../../.ssh", rc: "../../.bashrc", settings: "../.env" })) {
    symlinkSync(target, join(project, "links", name));
  }
  git("init", "-q", "-b", "main");
  git("remote", "add", "origin", "https://example.com/dev/project.git");
  git("add", "-A");
  git("commit", "-qm", "Start");
  writeFiles(project, {
    // Under a secret's name the canary would be masked in output, and a test could not see it leak.
    ".env": `API_KEY=key-of-2026\nOWNER=${CANARY}\n`,
    "dist/app.js": "0;\n",
    "node_modules/left/index.js": "0;\n",
    "notes/draft.md": "unsaved work\n",
    "src/app.ts": "export const app = 2;\n",
  });

  /** Runs the built command line in the project. */
  const sallyport = (args, options = {}) =>
    spawnSync(process.execPath, [BIN, ...args], {
      cwd: project,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
      ...options,
      env: { ...env, ...options.env },
    });

  /** A helper may write its last records while this goes on. */
  function remove(attempts = 20) {
    try {
      rmSync(root, { recursive: true, force: true });
    } catch (error) {
      if (attempts === 0) throw error;
      remove(attempts - 1);
    }
  }
  return { root, home, project, stateDir, env, git, sallyport, remove: () => remove() };
}
