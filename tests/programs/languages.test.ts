import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { known } from "../../src/model/word.js";
import { describeIntent } from "../../src/programs/examples.js";
import { spellingsOf } from "../../src/programs/names.js";
import { readCommand } from "../../src/programs/read.js";
import { families } from "../../src/programs/specs/index.js";
import { read } from "./support.js";

const effects = (...words: string[]) => readCommand(words.map(known), []).intents.map(describeIntent);

describe("sed", () => {
  test.each([
    "10,20p;30q",
    "/a/,/b/{/c/!d;p}",
    "s|a/e|w b|gI",
    "$a\\\nwrite more",
    ":a;N;$!ba;s/\\n/ /g",
    "s/[/]/x/",
    "1i e x",
    "y/ew/we/",
    "0~2p;/x/,+3d",
  ])("%j is harmless", (script) => expect(effects("sed", script)).toEqual([]));
  test.each([
    "e id",
    "1!e id",
    "s/a/b/ge",
    "p;s,a,b,e",
    "/a/{\ne id\n}",
    "b x;e id",
    "b x#;e id",
    ":a;i x\\\nw out",
    "s/a/b",
    "k",
  ])("%j is not", (script) => expect(effects("sed", script)).toContain("run"));
  test("the files that a script names are read and written", () => {
    expect(effects("sed", "-e", "r a b", "-e", "/x/W c;d")).toEqual(["read a b", "write c;d"]);
  });
});

describe("awk", () => {
  test.each([
    "$3 > 5 { print $1 }",
    '{ print ($1 > 2), "a|b>c" }',
    "/system|x/ || NR>1",
    "{ print $1\n if ($2 > 1) n++ }",
    '{ print a / b > "/dev/stderr" }',
    "/^>>>/,/^<<</",
  ])("%j is harmless", (program) => expect(effects("awk", program)).toEqual([]));
  test.each([
    'BEGIN { system("id") }',
    '{ print > "out" }',
    '{ printf("%s", $1) >> "out" }',
    '{ print $1,\n $2 > "out" }',
    '{ print | "sh" }',
    'BEGIN { getline x < ".env" }',
    'BEGIN { print ENVIRON["KEY"] }',
    'BEGIN { ARGV[1] = ".env"; ARGC = 2 } 1',
    '{ print > "/dev/stderr" "x" }',
    '{ x = 4 / 2; system("id"); y = 4 / 2 }',
    '{ if (1) /"/; system("id"); /"/ }',
    '{ n++ / 1; system("id"); n / 1 }',
    '/#/ { system("id") }',
    '@load "filefuncs"',
  ])("%j is not", (program) => expect(effects("awk", program)).toEqual(["run"]));
});

describe("jq", () => {
  test.each([".env.name", '.["env"]', "{env: .a, b: .payload}", '"env \\(.a) import"', ".a as $env | $env"])(
    "%j is harmless",
    (filter) => expect(effects("jq", filter)).toEqual([]),
  );
  test.each(["env", "$ENV.KEY", '"a\\("b\\(env.KEY)")"', "{a: env}", '# "\nenv # "'])(
    "%j reads the environment",
    (filter) => expect(effects("jq", filter)).toEqual(["environment"]),
  );
  test("an import is not read", () => expect(effects("jq", 'import "a" as $a; $a')).toEqual(["run"]));
});

describe("SQL", () => {
  test.each([
    "select a, count(*) from t where b in ('drop', 'x;y') group by a;",
    ".schema users",
    "PRAGMA table_info(t)",
  ])("%j reads", (sql) => expect(effects("sqlite3", "db", sql)).toEqual(["read db"]));
  test.each([
    "select writefile('a', 'b')",
    "select * from 'fsdir' where path = '.'",
    "with a as (select 1) delete from t",
    "select 1;\n.shell id",
    "select 1 /*'*/; drop table t --'",
    "pragma journal_mode=off",
  ])("%j may do more", (sql) => expect(effects("sqlite3", "db", sql)).toContain("run"));
});

describe("filters", () => {
  const filterOf = (line: string) => {
    const { intents, output } = read(line);
    return output?.kind === "paths" ? output.filter : intents.find((intent) => intent.kind === "search")?.filter;
  };

  test.each([
    ["find . -type f -name *.ts", ["*.ts"]],
    ["find . ( -name *.ts -o -name *.js ) -print", ["*.ts", "*.js"]],
    ["find . -name dist -prune -o -name *.ts -print", ["*.ts"]],
    ["find . -name *.ts -o -type f", undefined],
    ["find . ! -name *.ts", undefined],
    ["find . -print -name *.ts", undefined],
    ["grep -r --include=*.ts x", ["*.ts"]],
    ["grep -r --exclude=a --include=*.ts x", undefined],
    ["rg -g src/**/*.ts x", ["*.ts"]],
    ["rg -g *.ts -g src/** x", undefined],
    ["rg -t go x", ["*.go"]],
    ["rg -t go -t sh x", undefined],
  ])("%s reaches only %j", (line, include) => {
    expect(filterOf(line)).toBeDefined();
    expect(filterOf(line)?.include).toEqual(include);
  });

  test("a later include undoes an exclude", () => {
    expect(filterOf("rg -g !.env x")?.exclude).toEqual([".env"]);
    expect(filterOf("rg -g !.env -g .e* x")?.exclude).toEqual([]);
    expect(filterOf("grep -r --exclude=.env --include=.e* x")?.exclude).toEqual([]);
  });

  test("an exclusion of rsync's counts only where no other can undo it", () => {
    const leftOut = (options: string) =>
      read(`rsync -a ${options} --exclude=.env a b`).intents.find((intent) => intent.kind === "transfer")?.filter
        ?.exclude;
    expect(leftOut("")).toEqual([".env"]);
    expect(leftOut("'--exclude=+ .env'")).toEqual([]);
    expect(leftOut("--exclude-from=list")).toEqual([]);
  });

  test("ripgrep passes over hidden and ignored files until told otherwise", () => {
    expect(filterOf("rg x")).toMatchObject({ skipsHidden: true, skipsIgnored: true });
    expect(filterOf("rg -u x")).toMatchObject({ skipsHidden: true, skipsIgnored: false });
    expect(filterOf("rg -uu x")).toMatchObject({ skipsHidden: false, skipsIgnored: false });
    expect(filterOf("rg -g * x")).toMatchObject({ skipsHidden: false, skipsIgnored: false });
  });
});

test("no command line makes a reader throw", () => {
  const programs = fc.constantFrom(...families.flat().flatMap((spec) => spellingsOf(spec.program).slice(0, 1)));
  const odd = fc.constantFrom(
    "-",
    "--",
    "",
    "(",
    "!",
    "-exec",
    "{}",
    ";",
    "-i",
    "-e",
    "-c",
    "constructor",
    "__proto__",
    "run",
  );
  const words = fc.array(fc.oneof(odd, fc.string(), fc.stringMatching(/^-[a-zA-Z]{1,3}$/)), { maxLength: 6 });
  fc.assert(
    fc.property(programs, words, (program, rest) => {
      expect(readCommand([program, ...rest].map(known), []).command.words).toEqual([program, ...rest]);
    }),
    { seed: 1, numRuns: 3000 },
  );
});
