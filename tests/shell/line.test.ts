import { execFileSync } from "node:child_process";
import { afterAll, describe, expect, test } from "vitest";
import { LIMITS } from "../../src/model/call.js";
import { makeScratch } from "../support/scratch.js";
import { analyse, outcomeOf } from "./support.js";

const scratch = makeScratch();
afterAll(scratch.remove);

describe("parts", () => {
  const partsOf = (command) => analyse(command, scratch).parts?.map(({ text, operator }) => [text, operator]);

  test("a line is cut at its top-level operators", () => {
    expect(partsOf("make 2>&1 | tail && (a; b) || c &\nd; ! e | f")).toEqual([
      ["make 2>&1", "|"],
      ["tail", "&&"],
      ["(a; b)", "||"],
      ["c", "&"],
      ["d", ";"],
      ["! e | f", ""],
    ]);
  });

  test("every effect names its part, and a bare cd is marked", () => {
    const { effects, parts } = analyse("cd src && ./build && git fetch", scratch);
    expect(parts.map((part) => part.changesDirectory)).toEqual([true, undefined, undefined]);
    expect(effects.filter(({ kind }) => kind === "run").map(({ part }) => part)).toEqual([1]);
    expect(effects.every(({ part }) => part !== undefined)).toBe(true);
  });

  test("each part carries its own here-documents", () => {
    const parts = partsOf("cat <<A && cat <<-'B'\none\nA\n\t$two\n\tB\necho three");
    const printed = parts.map(([text]) => execFileSync("bash", ["-c", text], { encoding: "utf8" }));
    expect(printed).toEqual(["one\n", "$two\n", "three\n"]);
  });

  test.each([
    "for f in a b; do ./check $f; done; git fetch",
    "CI=1 ./check && git fetch",
    "(cd src && export A=1 && ./check); git fetch",
    'cd "$(git rev-parse --show-toplevel)" && ./check && git fetch',
  ])("%s shares nothing", (command) => expect(partsOf(command)).toBeDefined());

  test.each([
    "x=$(./check); git fetch origin $x",
    "export A=1; ./check; git fetch",
    "f=dist; (x=f; rm -r ./${!x}); git fetch",
    "./check; echo $?; git fetch",
    "./check || exit 1; git fetch",
    "./check & wait; git fetch",
    "set -e; ./check; git fetch",
    "f() { ./check; }; f; git fetch",
    "source ./env.sh && git fetch",
    "{ cd src; ./check; }; git fetch",
    'cd "$(./where)" && git fetch',
    "umask 077; ./check; git fetch",
    "exec > log; ./check; git fetch",
  ])("%s needs one shell", (command) => {
    const { parts, effects } = analyse(command, scratch);
    expect(parts).toBeUndefined();
    expect(effects.some((effect) => "part" in effect)).toBe(false);
  });
});

describe("sallyport run", () => {
  test("a whole line is replaced by its command, and what it asks for is added", () => {
    const { script, effects } = analyse("sallyport run --with 'read_url(example.org)' -- './check --all'", scratch);
    expect(script).toBe("./check --all");
    expect(effects).toContainEqual(expect.objectContaining({ kind: "fetch", host: "example.org" }));
  });

  test("within a line, the command keeps a shell of its own", () => {
    const { script } = analyse(`cd src && npx sallyport run -- "echo 'a'; exit" 2>&1 | tail`, scratch);
    expect(script).toBe(String.raw`cd src && bash -c 'echo '\''a'\''; exit' 2>&1 | tail`);
  });
});

describe("limits", () => {
  const nest = (open, close, depth, core = "ls") => open.repeat(depth) + core + close.repeat(depth);
  const refusal = (command) => analyse(command, scratch).effects.find(({ kind }) => kind === "forbidden")?.why;

  test("what agents really send is within them", () => {
    expect(outcomeOf(`cat > big.txt <<'END'\n${"a line of $(text)\n".repeat(50_000)}END`, scratch)).toBe("allow");
    expect(outcomeOf(`cat > big.txt <<END\n${"a line in $PWD\n".repeat(20_000)}END`, scratch)).toBe("allow");
    expect(outcomeOf("echo step && cat README.md\n".repeat(3000), scratch)).toBe("allow");
    expect(outcomeOf(nest('echo "$(', ')"', 20), scratch)).toBe("allow");
  });

  test("a command that is too large is refused", () => {
    expect(refusal(`echo ${"é".repeat(LIMITS.commandBytes / 2)}`)).toMatch(/larger than 2 MiB/);
  });

  test.each([
    ["substitutions", nest('echo "$(', ')"', 100)],
    ["unclosed substitutions", "$(".repeat(400_000)],
    ["groups", nest("{ ", "; }", 5000)],
    ["defaults", `echo ${nest("${a:-", "}", 5000)}`],
    ["wrappers", `${"command ".repeat(100)}ls`],
    ["eval", `${"eval ".repeat(100)}ls`],
    ["sums", `echo $((1${"+1".repeat(100_000)}))`],
  ])("%s that nest too deeply are refused", (_, command) => expect(refusal(command)).toMatch(/nests more than 64/));

  test.each([
    ["doubling text", `x=aaaaaaaa; ${"x=$x$x; ".repeat(40)}`],
    ["doubling arrays", `x=(a a); ${'x=("${x[@]}" "${x[@]}"); '.repeat(40)}`],
    [
      "doubling calls",
      `f0() { :; }; ${Array.from({ length: 40 }, (_, n) => `f${n + 1}() { f${n}; f${n}; }; `).join("")}f40`,
    ],
  ])("%s is refused before it takes long", (_, command) => expect(refusal(command)).toBeDefined());

  test("past the bounds on precision, the worst is assumed", () => {
    const loops = nest("for a in {1..100}; do ", "; done", 4, "rm -rf ~");
    expect(outcomeOf(loops, scratch)).toBe("deny");
    expect(outcomeOf(`${"cd a; cd b; ".repeat(30)}rm -rf dist`, scratch)).toBe("ask");
    expect(outcomeOf(`cat ${"{a,b}".repeat(40)}`, scratch)).toBe("contained");
  });
});
