import { expect, test } from "vitest";
import { claudeSettings, imported } from "./harness.js";

const read = (...paths) => paths.map((file_path) => ["Read", { file_path }]);

test("each host's ignore file becomes denies that hold what git would ignore", () => {
  const { run, expectDecisions } = imported({
    ".claudeignore": "\uFEFF# Data\r\n*.csv  \r\n!public.csv\r\n\r\n/home/\r\n\\#notes\r\n",
    ".geminiignore": "vault\n!vault/open.txt\ndocs/*.pdf\n",
    ".cursorignore": "exports/*\n!exports/README.md\n{a}.txt\n",
  });
  expect(run.status).toBe(0);
  expectDecisions({
    deny: [
      ...read(
        "a.csv",
        "deep/a.csv",
        "home/a",
        "#notes",
        "deep/vault/a/b",
        "vault/open.txt",
        "docs/a.pdf",
        "exports/a/b",
        "{a}.txt",
      ),
      "cat a.csv",
    ],
    allow: read("README.md", "deep/public.csv", "deep/home/a", "deep/docs/a.pdf", "exports/README.md", "a.txt"),
  });
});

test("a deny that would break contained work is warned of, and no other", () => {
  const { run } = imported({
    ...claudeSettings({ deny: ["Read(~/.npm/**)", "Read(~/.ssh/**)", "Edit(package.json)"] }),
    ".cursorignore": "node_modules/\n*.pem\n",
  });
  expect([...run.stdout.matchAll(/^Warning: deny (\S+) .* will break/gm)].map(([, rule]) => rule)).toEqual([
    "Read(~/.npm/**)",
    "node_modules/",
  ]);
});

test("a line that takes back only a folder leaves its files denied", () => {
  const { expectDecisions } = imported({
    ".cursorignore": "*.csv\n!*/\nvault/**\n!vault/open/\nlogs/*\n!logs/open/\n",
  });
  expectDecisions({ deny: read("deep/a.csv", "vault/open/a.txt", "logs/a.txt"), allow: read("logs/open/a.txt") });
});
