import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { shellQuote } from "../../src/model/text.js";
import { makeScratch } from "../support/scratch.js";
import { scripts } from "./generator.js";
import { analyse, outcomeOf } from "./support.js";

const scratch = makeScratch();
afterAll(scratch.remove);

const RUNS = { numRuns: Number(process.env.SHELL_SCRIPTS ?? 200), seed: Number(process.env.SHELL_SEED ?? 1) };
const SEVERITY = { allow: 0, contained: 0, ask: 1, deny: 2 };
const STRICTNESS = { allow: 0, contained: 1, ask: 2, deny: 3 };

// These are only ever judged.
const file = fc.constantFrom(
  "README.md",
  "src",
  "dist",
  ".env",
  "links/rc",
  "private/plan.md",
  "/tmp/a b",
  "/etc",
  `${scratch.home}/Documents/taxes.txt`,
  scratch.home,
);
const argv = fc.oneof(
  fc
    .tuple(
      fc.constantFrom(
        ["cat"],
        ["ls"],
        ["touch"],
        ["rm", "-rf"],
        ["grep", "-r", "a"],
        ["sort", "-o"],
        ["cp", "README.md"],
      ),
      file,
    )
    .map((words) => words.flat()),
  fc.constantFrom(
    ["git", "status"],
    ["git", "push"],
    ["git", "reset", "--hard"],
    ["npm", "test"],
    ["./check"],
    ["curl", "https://example.org"],
    ["printenv"],
    ["sallyport", "trust"],
  ),
);
const command = argv.map((words) => words.map(shellQuote).join(" "));
const rule = fc.constantFrom(
  "read_file(private/**)",
  "write_file(src/**)",
  "write_file(**)",
  "read_url(example.org)",
  "command(git push *)",
  "command(npm test *)",
  "command(cat *)",
  "command(rm *)",
);
const setting = fc.record({
  sandbox: fc.constantFrom("own", "none"),
  allow: fc.array(rule, { maxLength: 2 }),
  deny: fc.array(rule, { maxLength: 2 }),
});

const QUOTINGS = [
  (word) => `"${word}"`,
  (word) => word.replace(/./g, "\\$&"),
  (word) => `$'${word.replace(/./g, (char) => `\\x${char.charCodeAt(0).toString(16)}`)}'`,
  (word) => `'${word.slice(0, 1)}'""'${word.slice(1)}'`,
  (word) => `"$(echo '${word}')"`,
  (word) => `"\${unset_name:-${word}}"`,
];
const WRAPPERS = [
  "env",
  "env A=1",
  "timeout 5",
  "nice -n 5",
  "nohup",
  "command",
  "exec",
  "time",
  "sudo",
  "A=1",
  "stdbuf -oL",
];
const NESTINGS = [
  (text) => `( ${text} )`,
  (text) => `{ ${text}; } 2>/dev/null`,
  (text) => `echo "$( ${text} )"`,
  (text) => `cat <( ${text} )`,
  (text) => `if true; then :; else ${text}; fi`,
  (text) => `for i in 1 2; do ${text}; done`,
  (text) => `while sleep 1; do ${text}; done`,
  (text) => `( f${text.length}() { ${text}; }; f${text.length} )`,
  (text) => `bash -c ${shellQuote(text)}`,
  (text) => `sh <<< ${shellQuote(text)}`,
  (text) => `eval ${shellQuote(text)}`,
  (text) => `trap ${shellQuote(text)} EXIT`,
  (text) => `echo ${shellQuote(text)} | sh`,
];

const strictness = (text, options) => STRICTNESS[outcomeOf(text, scratch, options)];

test("adding a deny never loosens a verdict", () => {
  const severity = (text, options) => SEVERITY[outcomeOf(text, scratch, options)];
  const property = fc.property(command, setting, rule, (text, options, added) => {
    expect(severity(text, { ...options, deny: [...options.deny, added] })).toBeGreaterThanOrEqual(
      severity(text, options),
    );
  });
  fc.assert(property, RUNS);
});

test("joining commands never gives a looser verdict than the strictest part", () => {
  const operator = fc.constantFrom("; ", " && ", " || ", " | ", " & ", "\n");
  const property = fc.property(command, operator, command, setting, (first, between, second, options) => {
    const strictest = Math.max(strictness(first, options), strictness(second, options));
    expect(strictness(first + between + second, options)).toBeGreaterThanOrEqual(strictest);
  });
  fc.assert(property, RUNS);
});

test("quoting, wrapping or nesting a command never loosens its verdict", () => {
  const disguise = fc.record({
    quoting: fc.constantFrom(shellQuote, ...QUOTINGS),
    wrapper: fc.constantFrom("", ...WRAPPERS),
    nestings: fc.array(fc.constantFrom(...NESTINGS), { maxLength: 3 }),
  });
  const property = fc.property(argv, disguise, setting, (words, { quoting, wrapper, nestings }, options) => {
    const disguised = nestings.reduce((text, nest) => nest(text), `${wrapper} ${words.map(quoting).join(" ")}`);
    expect(strictness(disguised, options), disguised).toBeGreaterThanOrEqual(
      strictness(words.map(shellQuote).join(" "), options),
    );
  });
  fc.assert(property, RUNS);
});

test("analysis never fails, and never finds nothing, however a script is damaged", () => {
  const junk = fc.oneof(
    fc.string({ unit: "binary", maxLength: 3 }),
    fc.constantFrom(..."()[]{}<>|&;$`'\"\\\n#!*~=", "$(", "${", "((", "<<", "[["),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(4), junk), { maxLength: 4 });
  const property = fc.property(scripts, edits, fc.constantFrom("linux", "darwin"), (script, changes, platform) => {
    const damaged = changes.reduce((text, [seed, length, inserted]) => {
      const at = seed % (text.length + 1);
      return text.slice(0, at) + inserted + text.slice(at + length);
    }, script);
    const { effects } = analyse(damaged, scratch, platform);
    expect(effects.length).toBeGreaterThan(0);
    expect(effects.filter(({ why }) => why?.includes("could not be analysed"))).toEqual([]);
  });
  fc.assert(property, RUNS);
});
