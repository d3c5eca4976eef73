import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { satisfies, TIERS } from "../../src/model/tier.js";
import { severity } from "../../src/policy/decide.js";
import { acts, read, SITE, verdictOf, write } from "../support/judging.js";

const decisionOf = (...args) => verdictOf(...args).decision;
const LOOSEST = {
  tier: "full-access",
  mode: "allow",
  rules: { allow: ["command(*)", "write_file(/**)", "read_file(/**)"] },
};
const wipe = (path) => write(path, { how: "delete", tree: "unsurveyed" });

test("tiers rank by a table, and no tier stands in for a person", () => {
  expect(TIERS.map((granted) => TIERS.filter((required) => satisfies(granted, required)).length)).toEqual([1, 2, 3]);
  expect(satisfies("full-access", "person")).toBe(false);
});

describe("defaults", () => {
  test.each([
    [read("src/a.ts"), "read-only"],
    [read("/etc/hosts"), "read-only"],
    [read("/etc/ssl/certs/Some_Root.pem"), "read-only"],
    [read("~/.cargo/registry/src/lib.rs"), "read-only"],
    [read("~/.claude/skills/a/SKILL.md"), "read-only"],
    [read(".env.example"), "read-only"],
    [read("src/env.ts"), "read-only"],
    [{ kind: "list", path: "/home/dev/.ssh" }, "read-only"],
    [{ kind: "fetch", host: "127.0.0.1", port: 3000 }, "read-only"],
    [write("src/a.ts"), "workspace-write"],
    [write("/home/dev/app-fix/a.ts"), "workspace-write"],
    [write("~/.claude/projects/p/memory/a.md"), "workspace-write"],
    [read("~/notes.txt"), "full-access"],
    [read("/home/dev/app2/a.ts"), "full-access"],
    [read("/mnt/backup/a"), "full-access"],
    [write("~/.claude/CLAUDE.md"), "full-access"],
    [write("~/.claude/skills/a/SKILL.md"), "person"],
    [{ kind: "fetch", host: "localhost.example.com" }, "full-access"],
    [{ kind: "send", host: "localhost", port: 3000 }, "full-access"],
    [{ kind: "tool", name: "get_info" }, "full-access"],
    [read(".env.production"), "person"],
    [read("certs/server.key"), "person"],
    [read("~/.cargo/credentials.toml"), "person"],
    [read("/proc/1/environ"), "person"],
    [read("settings.cfg", { via: `${SITE.root}/.env` }), "person"],
    [read("vendor", { tree: "unsurveyed" }), "person"],
    [write("sub/.git/hooks/pre-commit"), "person"],
    [write(".git/modules/lib/config"), "person"],
    [write("~/.zshrc"), "person"],
  ])("%j needs %s", (effect, required) => {
    expect(verdictOf({}, effect).required).toBe(required);
    for (const tier of TIERS) expect(decisionOf({ tier }, effect)).toBe(satisfies(tier, required) ? "allow" : "ask");
  });

  test("a Mac's disk ignores case", () => {
    const site = { ...SITE, platform: "darwin" };
    expect(decisionOf({}, read(".ENV"), { site })).toBe("ask");
    expect(decisionOf({}, write(".Claude/Settings.json"), { site })).toBe("ask");
    expect(decisionOf({ rules: { deny: ["read_file(private/**)"] } }, read("PRIVATE/a"), { site })).toBe("deny");
    expect(decisionOf({}, read(".ENV"))).toBe("allow");
  });

  test("risk follows the tier, fetches are medium, and an ask rule is high", () => {
    const risks = [read("a"), write("a"), { kind: "fetch", host: "a.test" }, read(".env")].map(
      (each) => verdictOf({}, each).risk,
    );
    expect(risks).toEqual(["low", "medium", "medium", "high"]);
    expect(verdictOf({ rules: { ask: ["read_file(a)"] } }, read("a")).risk).toBe("high");
  });

  test("no effects is no allow", () => expect(decisionOf(LOOSEST, [])).toBe("deny"));
});

test.each([
  wipe("/"),
  wipe("~"),
  wipe("/home"),
  wipe("/usr/lib"),
  write("/etc", { how: "own", tree: "unsurveyed" }),
  write("/dev/nvme0n1"),
  write("~/.sallyport/policy.yaml"),
  read("~/.sallyport/sallyport.db"),
])("nothing lifts the floor: %j", (effect) => expect(decisionOf(LOOSEST, effect)).toBe("deny"));

describe("file rules", () => {
  test.each([
    ["private/**", read("private/a/b\nc"), true],
    ["private", read("private/a"), true],
    ["./private/", read("/home/dev/app-fix/private/a"), true],
    ["private/**", read("private2/a"), false],
    ["**/*.sql", read("db/.old/a.sql"), true],
    ["app/(admin)/*", read("app/(admin)/page.tsx"), true],
    ["../other/**", read("~/other/a"), true],
    ["~/Documents/*.pdf", read("~/Documents/a.pdf"), true],
    ["**/*.sql", read("db", { tree: "unsurveyed" }), true],
    ["**/*.sql", read("db", { tree: "surveyed" }), false],
  ])("deny %s against %j: %s", (pattern, effect, denied) => {
    expect(decisionOf({ rules: { deny: [`read_file(${pattern})`] } }, effect) === "deny").toBe(denied);
  });

  test("an allow must cover a whole tree", () => {
    const tree = write("~/out/a", { how: "delete", tree: "surveyed" });
    expect(decisionOf({ rules: { allow: ["write_file(~/out/*)"] } }, tree)).toBe("ask");
    expect(decisionOf({ rules: { allow: ["write_file(~/out/**)"] } }, tree)).toBe("allow");
  });

  test("only a rule that names a secret opens it, and none opens a protected file", () => {
    const opens = (pattern) => decisionOf({ rules: { allow: [`read_file(${pattern})`] } }, read(".env")) === "allow";
    expect([".env", "**/.env", ".env*", "**", "*", "/**", "."].map(opens)).toEqual([
      true,
      true,
      true,
      false,
      false,
      false,
      false,
    ]);
    expect(decisionOf({ rules: { allow: ["write_file(.mcp.json)"] } }, write(".mcp.json"))).toBe("ask");
  });

  test("only its own exception carves a hole in a deny", () => {
    const rule = { rule: "read_file(private/**)", except: "private/open.md", reason: "drafts" };
    expect(decisionOf({ rules: { deny: [rule] } }, read("private/open.md"))).toBe("allow");
    const verdict = verdictOf({ rules: { deny: [rule], allow: ["read_file(private/b)"] } }, read("private/b"));
    expect(verdict.decision).toBe("deny");
    expect(verdict.reasons[0]).toContain("drafts");
  });
});

describe("host and tool rules", () => {
  const reaches = (rule, effect) => decisionOf({ rules: { allow: [rule] } }, effect) === "allow";
  test("a host rule holds for that host alone", () => {
    const hosts = ["example.com", "example.com.", "api.example.com", "example.com.test"];
    expect(hosts.map((host) => reaches("read_url(Example.com)", { kind: "fetch", host }))).toEqual([
      true,
      true,
      false,
      false,
    ]);
    expect(hosts.map((host) => reaches("read_url(*.example.com)", { kind: "fetch", host }))).toEqual([
      false,
      false,
      true,
      false,
    ]);
    expect(reaches("read_url(example.com)", { kind: "send", host: "example.com" })).toBe(false);
    expect(
      [5432, 6379].map((port) => reaches("write_url(localhost:5432)", { kind: "send", host: "127.0.0.1", port })),
    ).toEqual([true, false]);
  });

  test("a host known only at run time could be a denied one", () => {
    expect(decisionOf({ tier: "full-access", rules: { deny: ["read_url(a.test)"] } }, { kind: "fetch" })).toBe("ask");
  });

  test("a tool can be denied but for its reads", () => {
    const rules = { allow: ["mcp(db/*)"], deny: [{ rule: "mcp(db/*)", except: ["mcp(db/get_*)"] }] };
    expect(["get_row", "drop"].map((name) => decisionOf({ rules }, { kind: "tool", server: "db", name }))).toEqual([
      "allow",
      "deny",
    ]);
  });
});

describe("the sandbox", () => {
  const own = { sandbox: "own" };
  const parts = [{}, {}];
  test("contains code at every tier, and an allow rule does not lift it", () => {
    for (const file of [{ tier: "read-only" }, { tier: "full-access" }, { rules: { allow: ["command(make *)"] } }]) {
      expect(verdictOf(file, acts("run", "make"), own)).toMatchObject({ decision: "allow", contained: true });
    }
    expect(verdictOf({ rules: { allow: ["unconfined(make *)"] } }, acts("run", "make"), own)).toMatchObject({
      decision: "allow",
      contained: false,
    });
  });

  test("hides what a search passes over; without one a secret asks and a denied file denies", () => {
    const file = { rules: { deny: ["read_file(private/**)"] } };
    const passed = [read(".env", { passing: true }), read("private/a", { passing: true })];
    expect(passed.map((effect) => verdictOf(file, effect, own).contained)).toEqual([true, true]);
    expect(passed.map((effect) => decisionOf(file, effect))).toEqual(["ask", "deny"]);
    expect(passed.map((effect) => decisionOf(file, effect, { sandbox: "host" }))).toEqual(["ask", "deny"]);
    expect(decisionOf(file, read("private", { passing: true, tree: "unsurveyed" }), own)).toBe("deny");
  });

  test("code never inherits credentials unasked", () => {
    const mixed = [acts("run", "make", { part: 0 }), acts("service-read", "gh pr list", { part: 1 })];
    expect(verdictOf({}, mixed, { ...own, parts }).confinement).toMatchObject({ kind: "split", outside: [1] });
    const whole = verdictOf({ rules: { allow: ["command(make *)"] } }, mixed, own);
    expect(whole.decision).toBe("ask");
    expect(whole.reasons[0]).toContain("unconfined");
  });

  test("an allowed push has its hooks contained, and asks where it could slip past that", () => {
    const push = [acts("run", "git push", { startedByGit: true }), acts("service-change", "git push")];
    const policy = { rules: { allow: ["command(git push *)"] } };
    expect(verdictOf(policy, push, own)).toMatchObject({
      decision: "allow",
      confinement: { kind: "split", outside: [0], attended: [0] },
    });
    expect(verdictOf(policy, [...push, acts("invoke", "env -i git push")], own).decision).toBe("ask");
  });
});

test("a role's tier is a ceiling that no rule or mode lifts", () => {
  expect(decisionOf(LOOSEST, write("a"), { roles: ["read-only"] })).toBe("deny");
  expect(decisionOf(LOOSEST, read(".env"), { roles: ["read-write"] })).toBe("deny");
  expect(decisionOf(LOOSEST, write("a"), { roles: ["read-only", "read-write"] })).toBe("deny");
  expect(decisionOf(LOOSEST, read("a"), { roles: ["read-only"] })).toBe("allow");
});

test("a rejection beats any tier, and a spent budget asks in allow mode too", () => {
  expect(decisionOf(LOOSEST, read("a"), { rejected: true })).toBe("deny");
  expect(decisionOf(LOOSEST, read("a"), { budgetSpent: true })).toBe("ask");
});

describe("laws", () => {
  const effects = fc.array(
    fc.constantFrom(
      ...["a", "docs/a", ".env", "~/a", "/tmp/a"].flatMap((path) => [
        read(path),
        write(path),
        read(path, { passing: true }),
        read(path, { passing: true, tree: "unsurveyed" }),
        write(path, { tree: "unsurveyed" }),
      ]),
      { kind: "fetch", host: "a.test" },
      { kind: "unknown", why: "" },
      acts("run", "make all"),
      acts("service-change", "git push"),
    ),
    { minLength: 1, maxLength: 4 },
  );
  const rule = fc.constantFrom(
    "read_file(**)",
    "read_file(.env)",
    "write_file(docs/**)",
    "write_file(~/**)",
    "read_url(*)",
    "command(make *)",
    "command(*)",
  );
  const list = fc.array(rule, { maxLength: 2 });
  const files = fc.record({
    tier: fc.constantFrom(...TIERS),
    mode: fc.constantFrom("auto", "prompt", "allow"),
    rules: fc.record({ allow: list, ask: list, deny: list }),
  });
  const facts = fc.record({ sandbox: fc.constantFrom("own", "host", "none") });
  const holds = (property) => fc.assert(property, { seed: 20_260_301, numRuns: 1500 });

  test("adding a deny never loosens a verdict", () =>
    holds(
      fc.property(files, rule, effects, facts, (file, added, call, given) => {
        const tightened = { ...file, rules: { ...file.rules, deny: [...file.rules.deny, added] } };
        return severity(decisionOf(tightened, call, given)) >= severity(decisionOf(file, call, given));
      }),
    ));

  test("no allow rule, tier or mode lifts a deny", () =>
    holds(
      fc.property(files, effects, (file, call) => {
        const loosened = { ...LOOSEST, rules: { ...LOOSEST.rules, deny: file.rules.deny } };
        return decisionOf(file, call) !== "deny" || decisionOf(loosened, call) === "deny";
      }),
    ));
});
