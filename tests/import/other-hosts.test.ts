import fc from "fast-check";
import { expect, test } from "vitest";
import { globsOfRegex } from "../../src/hosts/gemini-cli/regex-globs.js";
import { matchesName } from "../../src/policy/wildcard.js";
import { imported } from "./harness.js";

test("Codex prefix rules", () => {
  const rules = `
# prefix_rule(pattern = ["commented"])
CLUSTER = ["kubectl", 'oc']
prefix_rule(pattern=["cargo", ["test", "build"]], match=["cargo test (all)"])
prefix_rule(["make", "a b"], "allow")
prefix_rule(pattern=["tox", "*"])
prefix_rule(pattern=["bash", "-lc", "yarn build && yarn ship"])
prefix_rule(pattern=["git", "commit"], decision="prompt")
prefix_rule(
    pattern = [CLUSTER] + ["delete"],  # either client
    decision = "forbidden",
    justification = """Use the release job.""",
)
prefix_rule(pattern=["ls", "~"], decision="forbidden")
network_rule(host="bad.example", protocol="https", decision="deny")
if False:
    prefix_rule(pattern=["gradle"])
[prefix_rule(pattern=[each], decision="forbidden") for each in ["a", "b"]]
`;
  const { run, judge, expectDecisions } = imported({ ".codex/rules/default.rules": rules });
  expect(run.stdout).toContain("10 rules, 7 imported");
  expect(run.stdout).toMatch(/deny prefix_rule\(pattern = \[each\].* is NOT in the policy/);
  expectDecisions({
    allow: ["cargo test --all", "cargo build", "make 'a b' c"],
    ask: ["cargo run", "make a b", "tox lint", "yarn build", "git commit -m a", "gradle build", "commented"],
    deny: ["kubectl delete pod a", "oc delete pod a", "ls ~", "curl bad.example"],
  });
  expect(judge(["kubectl delete pod a"])[0].reasons[0]).toContain("Use the release job.");
  expect(imported({ ".codex/rules/a.rules": '\nprefix_rule(pattern=["a"]' }).run.stderr).toContain("line 2");
});

const toml = (rules) =>
  rules
    .map(
      (rule) =>
        `[[rule]]\n${Object.entries(rule)
          .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
          .join("")}`,
    )
    .join("");

test("Gemini CLI policies and settings", () => {
  const shell = { toolName: "run_shell_command" };
  const { expectDecisions } = imported({
    ".gemini/settings.json": JSON.stringify({
      tools: { allowed: ["run_shell_command(make)"], exclude: ["ShellTool(chmod)"] },
    }),
    ".gemini/policies/mine.toml": toml([
      { ...shell, commandPrefix: "git ", decision: "deny", priority: 10 },
      { ...shell, commandPrefix: ["git status", "cargo test"], decision: "allow", priority: 100 },
      { ...shell, commandPrefix: "git log", decision: "allow", priority: 5 },
      { ...shell, commandPrefix: "git diff", decision: "ask_user", priority: 50 },
      { ...shell, commandPrefix: "gradle", decision: "allow", modes: ["yolo"] },
      { ...shell, commandPrefix: "mvn", decision: "allow", subagent: "helper" },
      { mcpName: "remote", commandPrefix: "tox", decision: "allow" },
      { commandRegex: "npm run (lint|build)", decision: "allow" },
      { commandRegex: "pnpm run [a-z]+", decision: "allow" },
      { commandRegex: "rm\\s+-[rf]+.*", decision: "deny" },
      { ...shell, argsPattern: '"command":"(?:terraform|tofu) destroy', decision: "deny" },
      { ...shell, argsPattern: "--no-verify", decision: "deny" },
      { toolName: ["write_file", "replace"], argsPattern: '"file_path":".*\\.lock"', decision: "deny" },
      { toolName: "read_file", argsPattern: "private/", decision: "deny" },
      { toolName: "write_file", decision: "deny", modes: ["plan"] },
      { mcpName: "jira", toolName: "search", decision: "allow", priority: 9 },
      { mcpName: "jira", decision: "deny" },
      { toolName: "mcp_wiki_*", decision: "deny" },
      { mcpName: "docs", toolAnnotations: "x", decision: "allow" },
      { toolName: "google_web_search", decision: "ask_user" },
    ]),
  });
  expectDecisions({
    allow: ["git status -s", "cargo test", "npm run lint", "make all", "touch a", ["mcp__jira__search", {}]],
    ask: [
      "git diff",
      "gradle build",
      "mvn test",
      "tox",
      "pnpm run a",
      "npm run ship",
      ["WebSearch", {}],
      ["mcp__docs__a", {}],
    ],
    deny: [
      ...[
        "git log",
        "git push",
        "rm -rf dist",
        "tofu destroy",
        "jj x --no-verify",
        "touch src/a.lock",
        "chmod +x README.md",
      ],
      ["Read", { file_path: "private/plan.md" }],
      ["mcp__jira__delete", {}],
      ["mcp__wiki__read", {}],
    ],
  });
});

const geminiPolicy = (...rules) => imported({ ".gemini/policies/mine.toml": toml(rules) });

test("a deny that loses one of its alternatives says so, whatever else is noted", () => {
  const { run, expectDecisions } = geminiPolicy({ commandPrefix: ["make", "&&"], decision: "deny", subagent: "a" });
  expect([run.status, run.stdout]).toEqual([1, expect.stringMatching(/a part of deny .* is NOT in the policy/)]);
  expectDecisions({ deny: ["make"] });
});

test("a deny meets the names that the hook gives Gemini CLI's calls", () => {
  const toolName = ["list_directory", "write_todos", "mcp_my_notes_wipe"];
  geminiPolicy({ toolName, decision: "deny" }).expectDecisions({
    deny: [
      ["LS", {}],
      ["TodoWrite", {}],
      ["mcp__my_notes__wipe", {}],
      ["mcp__my__notes_wipe", {}],
    ],
    allow: [["Glob", { pattern: "*" }]],
  });
});

test("a word boundary in a deny is more than a space", () => {
  const { run, expectDecisions } = geminiPolicy({ commandRegex: "(docker|git push --force)\\b", decision: "deny" });
  expect(run.status).toBe(0);
  expectDecisions({
    deny: ["docker", "docker ps", "docker-compose up", "git push --force-with-lease"],
    ask: ["dockerd"],
  });
});

test("an ask that became wider makes no hole in a deny", () => {
  geminiPolicy(
    { commandPrefix: "git", decision: "deny", priority: 1 },
    { commandRegex: "git push [a-z]{6}$", decision: "ask_user", priority: 2 },
  ).expectDecisions({ deny: ["git push --force origin main"] });
});

test("a deny on arguments says which of them it no longer sees", () => {
  const { run } = geminiPolicy({ toolName: "*", argsPattern: "internal", decision: "deny" });
  expect([run.status, run.stdout]).toEqual([1, expect.stringMatching(/path alone[\s\S]*a part of deny/)]);
});

test("broken TOML is named by its line, and not quoted", () => {
  const { stderr, status } = imported({ ".gemini/policies/a.toml": '[[rule]]\ncommandPrefix = "x tr0ub4dor\n' }).run;
  expect(status).toBe(2);
  expect(stderr).toContain("line 2");
  expect(stderr).not.toContain("tr0ub4dor");
});

test("the globs of an expression match all that it does, and where exact nothing else", () => {
  const atom = fc.constantFrom("a", "b", ".", "[ab]", "[^a]", "\\w", "(a|b)", "(?:ab|)", "(a(b|c))", "(?!b)a");
  const piece = fc.tuple(atom, fc.constantFrom("", "", "?", "*", "+", "{2}")).map((parts) => parts.join(""));
  const regexes = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join(""));
  const property = fc.property(regexes, fc.stringMatching(/^[abc]{0,4}$/), (regex, text) => {
    const { globs, isExact } = globsOfRegex(regex);
    const byGlob = globs.some((glob) => matchesName(glob, text));
    return new RegExp(`^(?:${regex})$`).test(text) ? byGlob : !(isExact && byGlob);
  });
  fc.assert(property, { seed: 6, numRuns: 5000 });
});
