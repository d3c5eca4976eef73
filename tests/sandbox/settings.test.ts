import { expect, onTestFinished, test } from "vitest";
import { locateSite } from "../../src/analysis/site.js";
import { readSettings } from "../../src/sandbox/settings.js";
import { CANARY, makeScratch, writeFiles } from "../support/scratch.js";

test.each([
  [
    ".yarnrc",
    `registry "https://a.example/"\n"//a.example/:_authToken" "${CANARY}"\n_auth ${CANARY}\ninit-author-name Dev\n`,
    'registry "https://a.example/"\ninit-author-name Dev',
  ],
  [
    ".condarc",
    `channels:\n  - https://a.example/t/xy-${CANARY}-0000/team\n  - https://b.example/t/main\n`,
    "channels:\n  - https://a.example/team\n  - https://b.example/t/main",
  ],
  [
    ".gitconfig",
    `[user]\nname = Pass Keyes\nsigningkey = ABC\n[github]\ntoken = ${CANARY}\n`,
    "[user]\nname = Pass Keyes\nsigningkey = ABC\n[github]",
  ],
  [".config/git/ignore", "*.key\nsecret notes.txt\n", "*.key\nsecret notes.txt"],
])("the copy of %s has its settings and no credentials", (name, text, expected) => {
  const { home, project, stateDir, env, remove } = makeScratch();
  onTestFinished(remove);
  writeFiles(home, { [name]: text });
  const settings = readSettings(locateSite(project, env, stateDir), env);
  expect(settings.find(({ path }) => path === `${home}/${name}`).harmless.trim()).toBe(expected);
});
