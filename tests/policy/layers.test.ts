import { describe, expect, test } from "vitest";
import { compileText } from "../../src/policy/load/compile.js";
import { mergeLayers } from "../../src/policy/load/merge.js";
import { placed } from "../support/judging.js";

const compile = (text, encoding = "utf8") => compileText("p.yaml", Buffer.from(text, encoding), () => []);

describe("a policy file", () => {
  const clean = "tier: read-only\nrules:\n  deny:\n    - read_file(private/**)\n";

  test("gives each rule its line", () => {
    expect(compile(clean).deny).toEqual([{ action: "read_file", pattern: "private/**", source: "p.yaml:4" }]);
  });

  test.each([
    `\uFEFF${clean}`,
    clean.replaceAll("\n", "\r\n"),
    clean.replaceAll("\n", "\r"),
    `${clean}\n\n`,
    clean.replace("read-only", "Read-Only").replace("tier", "Tier").replace("read_file", "READ_FILE"),
  ])("reads the same however it was saved: %j", (text) => expect(compile(text)).toEqual(compile(clean)));

  test("may be JSON, empty, or have empty keys", () => {
    expect(compile('{\n\t"tier": "read-only"\n}').tier).toBe("read-only");
    expect(compile("# nothing yet\n").deny).toEqual([]);
    expect(compile("rules:\n  allow:\n").allow).toEqual([]);
  });

  test.each([
    ["tier: read-only\nrulez: {}\n", /p\.yaml:2: "rulez" is not a known key/],
    ["rules:\n  alow: []\n", /p\.yaml:2: "alow" is not a known key\. Use allow, ask, deny/],
    ["\ntier: root\n", /p\.yaml:2: tier must be .*read-only/],
    ["rules:\n  deny:\n    - command(ls)\n    - Bash(rm *)\n", /p\.yaml:4: "Bash" is not an action/],
    ["rules:\n  deny:\n    - { rule: command(ls), excpt: [] }\n", /p\.yaml:3: "excpt"/],
    ["rules:\n  deny: [read_url(example.com/admin)]\n", /p\.yaml:2: .*no path/],
    ["rules:\n  deny: [read_file(*a*a*a*a*a*a*b)]\n", /p\.yaml:2: .*at most/],
    ["rules:\n  deny: [command(git push:*)]\n", /p\.yaml:2: .*a space and a star/],
    ["rules:\n  - command(ls)\n", /p\.yaml:\d: /],
    ["tier: read-only\ntier: full-access\n", /p\.yaml:2: .*unique/],
    ["tier: read-only\nTier: full-access\n", /p\.yaml:2: /],
    ["rules: [\n", /p\.yaml:\d: /],
    ["tier: read-only\n---\nmode: allow\n", /p\.yaml:2: /],
  ])("names the line and cause of %j", (text, message) => expect(() => compile(text)).toThrow(message));

  test("says when it is not UTF-8", () => expect(() => compile(`\uFEFF${clean}`, "utf16le")).toThrow(/UTF-8/));
});

describe("layers", () => {
  const loose = {
    tier: "full-access",
    mode: "allow",
    unattended: "allow",
    rules: { allow: ["command(*)"], deny: ["tool(a)"] },
  };
  const strict = { tier: "read-only", mode: "prompt", budget: { max_consecutive_auto: 3 } };
  const defaults = { tier: "workspace-write", mode: "auto", unattended: "deny", allow: [] };

  test("an untrusted one only tightens", () => {
    const policy = mergeLayers([placed(loose, "untrusted")]);
    expect(policy).toMatchObject(defaults);
    expect(policy.deny).toHaveLength(1);
    expect(mergeLayers([placed(loose), placed(strict, "untrusted")])).toMatchObject({
      tier: "read-only",
      mode: "prompt",
      maxConsecutiveAuto: 3,
    });
  });

  test("a trusted one overrides the user's, and not what the system's sets", () => {
    expect(mergeLayers([placed(strict), placed(loose)]).tier).toBe("full-access");
    expect(mergeLayers([placed(strict, "system"), placed(loose)], { tier: "full-access" })).toMatchObject({
      tier: "read-only",
      mode: "prompt",
    });
  });

  test("a team's cannot be loosened, even where it is silent", () => {
    expect(mergeLayers([placed({}, "team"), placed(loose)])).toMatchObject(defaults);
  });

  test("a role only narrows, and an unknown one is an error", () => {
    const layers = [
      placed({ roles: { helper: { tier: "full-access", rules: loose.rules } }, subagents: { Explore: "read-only" } }),
    ];
    expect(mergeLayers(layers, { roles: ["helper"] })).toMatchObject({ ...defaults, deny: [{ pattern: "a" }] });
    expect(mergeLayers(layers, { subagent: "Explore" }).ceiling.tier).toBe("read-only");
    expect(() => mergeLayers(layers, { roles: ["constructor"] })).toThrow(/no role/);
  });
});
