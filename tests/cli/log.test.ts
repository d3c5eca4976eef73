import { afterAll, beforeAll, expect, test } from "vitest";
import { Keeper } from "../../src/gate/keeper.js";
import { makeScratch } from "../support/scratch.js";

const scratch = makeScratch();
afterAll(scratch.remove);

beforeAll(async () => {
  const keeper = await Keeper.open(scratch.stateDir);
  const calls = [
    ["one", scratch.project, "ls"],
    ["one", scratch.project, "curl -H 'Authorization: Bearer abcdef0123456789' example.com"],
    ["two", scratch.root, "rm -rf / # \u001b[2J"],
  ];
  for (const [agent, startDir, command] of calls) {
    const caller = { agent, session: agent, startDir, env: scratch.env, sandbox: "none" };
    await keeper.admit(await keeper.evaluate(caller, { tool: "Bash", input: { command } }));
  }
  await keeper.close();
});

const entries = (...flags) =>
  scratch
    .sallyport(["log", "--json", ...flags])
    .stdout.split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

test("an entry says what was called, what it would do, and what decided", () => {
  expect(entries()[2]).toMatchObject({
    seq: 3,
    agent: "two",
    by: "floor",
    call: { tool: "Bash" },
    verdict: { decision: "deny" },
  });
  expect(entries()[1].effects).toContainEqual(expect.objectContaining({ kind: "fetch", host: "example.com" }));
  expect(JSON.stringify(entries())).not.toContain("abcdef0123456789");
});

test.each([
  [["--decision", "ask"], [2]],
  [
    ["--agent", "one"],
    [1, 2],
  ],
  [
    ["--workspace", "src"],
    [1, 2],
  ],
  [
    ["--since", "1h"],
    [1, 2, 3],
  ],
  [["--until", "2020-01-01"], []],
  [["--text", "CURL"], [2]],
  [["--text", "%"], []],
  [
    ["-n", "2"],
    [2, 3],
  ],
])("%j selects %j", (flags, wanted) => expect(entries(...flags).map(({ seq }) => seq)).toEqual(wanted));

test("the readable log escapes agent text, and the chain verifies", () => {
  expect(scratch.sallyport(["log"]).stdout).toContain("\\u{1b}[2J");
  expect(scratch.sallyport(["log", "verify"]).status).toBe(0);
  expect(scratch.sallyport(["log", "--since", "whenever"]).status).toBe(2);
});
