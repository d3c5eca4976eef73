import { writeFiles } from "../support/scratch.js";
import { judged } from "./judging.js";

judged("an active environment in the workspace", {
  prepare(scratch) {
    writeFiles(scratch.project, { ".gitignore": ".venv\n", ".venv/pyvenv.cfg": "", ".venv/bin/pytest": "" });
    writeFiles(scratch.project, { "mine/bin/ssh": "", "plain/bin/ruff": "" });
    scratch.env.PATH = `${scratch.project}/.venv/bin:node_modules/.bin:${scratch.env.PATH}`;
  },
  allow: ["cp README.md .venv/bin/ruff", "cp -r plain/bin .venv", "cp README.md src/git", "rm -rf .venv", "gh pr list"],
  contained: ["python3 -m venv .venv", "pip install ruff"],
  ask: [
    "cp README.md .venv/bin/git",
    "echo id > .venv/bin/ssh",
    "ln -s ../../README.md .venv/bin/node",
    "cp README.md node_modules/.bin/sh",
    "cp -r mine/bin .venv",
    "rm -rf .venv && mv mine .venv",
    "rm -rf .venv/bin && ln -s ../mine/bin .venv/bin",
  ],
});
