import { describe, expect, test } from "vitest";
import { known, type Word } from "../../src/model/word.js";
import { describeProgram } from "../../src/programs/describe.js";
import { readCommand } from "../../src/programs/read.js";
import { runsAnything } from "../../src/programs/runs-anything.js";
import { read } from "./support.js";

describe("meaning", () => {
  test.each([
    ["npm i left-pad", "npm install left-pad"],
    ["pnpm --filter app publish --tag next", "pnpm publish"],
    ["npm --new-option value publish", "npm publish"],
    ["kubectl -n prod delete pod web", "kubectl delete pod web"],
    ["docker container rm -f web", "docker rm web"],
    ["python3.12 app.py", "python app.py"],
    ["docker-compose down -v", "docker compose down"],
    ["in-house --verbose deploy prod", "in-house deploy prod"],
  ])("%s means %s", (line, operands) => {
    expect(read(line).command.meaning?.operands.join(" ")).toBe(operands);
  });

  test.each(["rm -f a", "rm a -rf", "rm --forc a"])("%s has every spelling of --force", (line) => {
    expect(read(line).command.meaning?.options).toContainEqual({ names: ["-f", "--force"] });
  });

  test("an unlisted option makes the operands a guess", () => {
    expect(read("in-house --region eu release").command.meaning?.guessed).toBe(true);
    expect(read("npm -g install a").command.meaning?.guessed).toBeUndefined();
  });

  test("words that are known only at run time are marked", () => {
    expect(read("cat a $x").command.unknown).toEqual([2]);
  });
});

test.each([
  ["npm run build --watch", "npm run build"],
  ["npm test -- a", "npm test"],
  ["yarn lint --fix", "yarn lint"],
  ["gh pr merge 12", "gh pr merge"],
  ["python3 -m pytest -x", "python3 -m pytest"],
  ["node scripts/a.js 1", "node scripts/a.js"],
  ["uv run pytest -q", "uv run pytest"],
  ["make test V=1", "make test"],
  ["in-house deploy prod", "in-house deploy"],
  ["pytest tests/a.py", "pytest"],
])("the stem of %s is %s", (line, stem) => {
  const { command } = read(line);
  expect(command.words.slice(0, command.stem).join(" ")).toBe(stem);
});

describe("output", () => {
  test.each([
    ["sort -u", "subset"],
    ["grep -v test", "subset"],
    ["head -5", "subset"],
    ["wc -l", "token"],
    ["date +%Y%m%d", "token"],
    ["grep -rl x src", "paths"],
    ["rg --files", "paths"],
    ["find . -name a", "paths"],
    ["sort list", undefined],
    ["grep -o x", undefined],
    ["head -c 5", undefined],
    ["uniq -c", undefined],
    ["date +%D", undefined],
    ["date +../%s", undefined],
    ["find . -printf %l", undefined],
    ["grep -rl $x src", undefined],
  ])("%s prints %s", (line, kind) => {
    expect(read(line).output?.kind).toBe(kind);
  });
});

describe("words known only at run time", () => {
  const kinds = (...argv: Word[]) => readCommand(argv, []).intents.map(({ kind }) => kind);
  const unknown = (prefix: string, splits: boolean): Word => ({ kind: "unknown", text: `${prefix}$x`, prefix, splits });
  const paths: Word = { kind: "paths", text: "{}", roots: ["/project"], filter: {} };

  test("one that starts like a path is no option, unless it may split", () => {
    expect(kinds(known("sort"), unknown("./", false))).toEqual(["read"]);
    expect(kinds(known("sort"), unknown("./", true))).toContain("run");
  });

  test("an option's value may be one, unless it may split", () => {
    expect(kinds(known("sort"), known("-k"), unknown("", false))).toEqual([]);
    expect(kinds(known("sort"), known("-k"), unknown("", true))).toContain("run");
  });

  test("many paths take every role that one of them could have", () => {
    expect(kinds(known("uniq"), paths)).toEqual(["read", "write"]);
    expect(kinds(known("mv"), paths)).toContain("run");
  });

  test("to a service program, one that could be an option is a change", () => {
    expect(kinds(known("kubectl"), known("get"), known("pod"), unknown("", false))).toEqual(["service-change"]);
  });
});

describe("runsAnything", () => {
  const anything = ["bash", "sh -c", "/bin/bash", "python3", "python -c", "node -e", "sudo", "env", "npx", "uv run"];
  test.each([...anything, "xargs", "timeout", "timeout 5", "sudo bash", "eval", "bundle exec", "perl -e", "*"])(
    "%s does",
    (words) => {
      expect(runsAnything(words.split(" "))).toBe(true);
    },
  );

  test.each([
    "npm test",
    "ls",
    "python3 app.py",
    "python -m pytest",
    "npx tsc",
    "uv run pytest",
    "bash run.sh",
    "bun test",
    "timeout 5 make",
  ])("%s does not", (words) => {
    expect(runsAnything(words.split(" "))).toBe(false);
  });
});

test("a program is described by its summary and what it can ask for", () => {
  expect(describeProgram("curl", [])).toEqual({
    summary: expect.stringContaining("download"),
    intents: expect.arrayContaining(["fetch", "send", "read", "write"]),
  });
  expect(describeProgram("cat", [])?.intents).toEqual(["read"]);
  expect(describeProgram("in-house", [])).toBeUndefined();
});
