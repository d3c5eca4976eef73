import { expect, test } from "vitest";
import { known } from "../../src/model/word.js";
import { compilePolicyObject } from "../../src/policy/load/policy-compiler.js";
import { overlaps } from "../../src/policy/match.js";
import { relevantRules } from "../../src/policy/relevant.js";
import { readCommand } from "../../src/programs/read.js";
import { read, SITE, write } from "../support/judging.js";

// biome-ignore format: a table
const { deny } = compilePolicyObject({ rules: { deny: [
  "command(git push *)", "command(* --yes *)", "command(./scripts/* *)", "command(NPM *)", "command(npm i *)",
  "command(docker-compose up *)", "command(pip3 install *)", "unconfined(git *)", "read_file(src/**)",
  "write_file(src/**)", "read_url(example.com)", "write_url(example.com)", "mcp(notes/*)", "tool(deploy)",
] } });

const LINES = ["git push", "x --yes", "scripts/a", "npm install", "docker compose up", "pip install a", "ls"];
const KINDS = ["invoke", "run", "service-read", "service-change", "unconfined"];

test("narrowing a long list of rules leaves out none that an effect meets", () => {
  const commands = LINES.map((line) => readCommand(line.split(" ").map(known), []).command);
  const effects = [
    ...commands.flatMap((command) => KINDS.map((kind) => ({ kind, command }))),
    ...["fetch", "send"].map((kind) => ({ kind, host: "example.com", command: commands[0] })),
    read("src/a.ts"),
    write("src/a.ts"),
    { kind: "tool", name: "deploy" },
    { kind: "tool", server: "notes", name: "add" },
    { kind: "list", path: "/" },
  ];
  const met = (rules, effect) => rules.filter((rule) => overlaps(SITE, rule, effect) !== "no");
  for (const effect of effects) {
    expect(met(relevantRules(deny, effect), effect)).toEqual(met(deny, effect));
    expect(relevantRules(deny, effect).length).toBeLessThan(deny.length / 2);
  }
  expect(new Set(effects.flatMap((effect) => met(deny, effect))).size).toBe(deny.length);
});
