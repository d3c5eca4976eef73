import { lstatSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { addRules } from "../../src/policy/load/edit.js";

const deny = (pattern) => ({ decision: "deny", scope: { action: "command", pattern } }) as const;

function policyFile(text) {
  const directory = mkdtempSync(join(tmpdir(), "sallyport-edit-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const file = join(directory, "policy.yaml");
  writeFileSync(file, text);
  return { file, read: () => readFileSync(file, "utf8") };
}

test.each([
  "# one\n",
  "# one\ntier: read-only # two\n\n# three\n",
  "rules: # one\n",
  "rules:\n  # one\n  deny: # two\n  # three\n  allow:\n",
  "# one\nrules:\n  deny: [command(a)] # two\n",
  "rules:\n  deny:\n    # one\n    - command(a) # two\n    # three\n",
  "\uFEFF# one\r\nrules: { allow: [command(a)] } # two\r\n",
  "roles:\n  r:\n    rules:\n      deny: &shared [command(a)] # one\nrules:\n  deny: *shared # two\n",
])("keeps the comments of %j, and adds a rule only once", async (text) => {
  const { file, read } = policyFile(text);
  const rule = deny("b \\#c:\\ d, e");
  expect((await addRules(file, [rule, rule])).added).toHaveLength(1);
  const written = read();
  for (const comment of text.match(/# \w+/g) ?? []) expect(written).toContain(comment);
  expect(parse(written).rules.deny.at(-1)).toBe("command(b \\#c:\\ d, e)");
  expect(written.includes("\r\n")).toBe(text.includes("\r\n"));
  await addRules(file, [rule]);
  expect(read()).toBe(written);
});

test("JSON stays JSON, and a link stays a link", async () => {
  const { file, read } = policyFile('{"tier": "read-only"}');
  symlinkSync(file, `${file}.link`);
  await addRules(`${file}.link`, [{ ...deny("a"), comment: "why" }]);
  expect(JSON.parse(read())).toEqual({ tier: "read-only", rules: { deny: ["command(a)"] } });
  expect(lstatSync(`${file}.link`).isSymbolicLink()).toBe(true);
});

test.each([
  ["a broken policy", "tier: all\n", deny("a")],
  ["a rule that does not compile", "", deny("'open")],
  ["a list that an alias shares", "rules:\n  deny: &both [command(a)]\n  ask: *both\n", deny("b")],
])("%s is refused, and the file is left alone", async (_what, text, rule) => {
  const { file, read } = policyFile(text);
  await expect(addRules(file, [rule])).rejects.toThrow(file);
  expect(read()).toBe(text);
});

test("edits at the same time lose nothing", async () => {
  const { file, read } = policyFile("");
  await Promise.all(["a", "b", "c", "d"].map((name) => addRules(file, [deny(name)])));
  expect(parse(read()).rules.deny).toHaveLength(4);
});
