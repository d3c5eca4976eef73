import { expect, test } from "vitest";
import { breadthOfAnswers } from "../../src/analysis/breadth.js";
import { known } from "../../src/model/word.js";
import { coversCommand, meetsCommand } from "../../src/policy/match-command.js";
import { remedyFor, scopeFor } from "../../src/policy/remedy.js";
import { readCommand } from "../../src/programs/read.js";
import { acts, factsOf, policyOf, read, SITE, verdictOf } from "../support/judging.js";

const word = (text) => (text.startsWith("$") ? { kind: "unknown", text, prefix: "", splits: false } : known(text));
const commandOf = (line) => readCommand(line.split(" ").map(word), []).command;
const scope = (pattern) => ({ action: "command", pattern });

test.each([
  ["git push *", "git push", "yes"],
  ["git push *", "git -C . --no-pager push origin", "yes"],
  ["git push *", "git log push", "no"],
  ["git push *", "git -C push status", "no"],
  ["git push --force *", "git push origin main -uf", "yes"],
  ["git push -f *", "git push --force", "yes"],
  ["git push --force *", "git push origin main", "no"],
  ["git push --force *", "git push origin $BRANCH", "maybe"],
  ["git push *", "git commit -m $MESSAGE", "no"],
  ["rm -rf *", "rm --force a --recursive", "yes"],
  ["rm -rf *", "rm -r a", "no"],
  ["deployer release *", "deployer --region eu release", "yes"],
  ["deployer --env prod *", "deployer release --env=prod", "yes"],
  ["deployer --env prod *", "deployer release --env prod", "yes"],
  ["git push *", "git --no-pager grep push", "no"],
  ["deployer --env prod *", "deployer release --env dev", "no"],
  ["deployer *", "./bin/deployer", "yes"],
  ["./scripts/* *", "scripts/deploy.sh now", "yes"],
  ["scripts/* *", "/work/project/scripts/deploy.sh", "yes"],
  ["~/bin/* *", "/home/dev/bin/deploy", "yes"],
  ["./scripts/* *", "ls scripts/", "no"],
  ["./scripts/* *", "./other-scripts/x", "no"],
  ["* --yes *", "deployer release --yes", "yes"],
])("deny command(%s) against `%s`: %s", (pattern, line, overlap) => {
  expect(meetsCommand(scope(pattern), commandOf(line))).toBe(overlap);
});

test.each([
  ["npm test *", "npm test", true],
  ["npm test *", "npm test -- $FILE", true],
  ["npm test *", "npm testing", false],
  ["npm test", "npm test --watch", false],
  ["npm run test:*", "npm run test:unit", true],
  ["npm run test:*", "npm run test:unit --prefix /", false],
  ["npm run t*", "npm run $t", false],
  ["tool \\*", "tool x", false],
  ["npm test *", "./npm test", false],
])("allow command(%s) against `%s`: %s", (pattern, line, covered) => {
  expect(coversCommand(scope(pattern), commandOf(line))).toBe(covered);
});

test("sudo or a changed PATH voids an allow, unless the rule itself says sudo", () => {
  const altered = (how) => ({ ...commandOf("apt-get update"), altered: how });
  expect(coversCommand(scope("*"), altered("sudo"))).toBe(false);
  expect(coversCommand(scope("sudo apt-get update"), altered("sudo"))).toBe(true);
  expect(coversCommand(scope("sudo apt-get update"), altered("PATH"))).toBe(false);
});

test.each([
  [read("~/notes/[a]*.md"), "~/notes/\\[a\\]\\*.md"],
  [read("~/notes", { tree: "surveyed" }), "~/notes/**"],
  [{ kind: "fetch", host: "example.com", port: 443 }, "example.com"],
  [{ kind: "send", host: "localhost", port: 80 }, "localhost:80"],
  [{ kind: "service-change", command: commandOf("git push origin main") }, "git push *"],
  [acts("run", "python3 tool.py --fast"), "python3 tool.py *"],
  [acts("run", "python3 -c print(1*2)"), "python3 -c print(1\\*2)"],
  [acts("run", "deployer --token=abc123def456"), undefined],
  [{ kind: "discard", why: "", files: [] }, undefined],
])("what always would save for %j is %s", (effect, pattern) => {
  expect(scopeFor(SITE, effect)?.pattern).toBe(pattern);
});

test("a rule that would not stop the question is not offered", () => {
  const remedy = (file, effect) =>
    remedyFor(policyOf(file), { effects: [effect] }, factsOf(), verdictOf(file, effect), breadthOfAnswers(SITE));
  expect(remedy({}, read(".env"))).toEqual({ scopes: [{ action: "read_file", pattern: ".env" }], complete: true });
  expect(remedy({ rules: { ask: ["read_file(a)"] } }, read("a"))).toEqual({ scopes: [], complete: false });
});
