import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { parse } from "jsonc-parser";
import { describe, expect, test } from "vitest";
import { cutSpans } from "../../src/hosts/install/json-text.js";
import { hostNamed } from "../../src/hosts/list.js";
import { installHook, uninstallHook } from "../../src/setup/install.js";
import { BIN, writeFiles } from "../support/scratch.js";
import { HOSTS, useHook } from "./harness.js";

const world = useHook("claude-code");
const SETTINGS = ".claude/settings.json";
const read = (name = SETTINGS) => readFileSync(world.inHome(name), "utf8");
const install = (host = "claude-code", ask = "host") =>
  installHook(hostNamed(host), world.env, { stateDir: world.stateDir, ask });
const uninstall = (host = "claude-code") => uninstallHook(hostNamed(host), world.env, world.stateDir);
const MINE = { matcher: "Bash", hooks: [{ type: "command", command: "echo sallyport is not hooked here" }] };

describe.each(Object.keys(HOSTS))("%s", (host) => {
  test("init is idempotent, and uninstall leaves nothing behind", async () => {
    const { file, change } = await install(host);
    const text = readFileSync(file, "utf8");
    expect([change, (await install(host)).change, readFileSync(file, "utf8")]).toEqual(["created", "unchanged", text]);
    expect((await install(host, "inbox")).change).toBe("updated");
    expect(readFileSync(file, "utf8")).toContain("--ask inbox");
    await uninstall(host);
    expect(existsSync(file.replace(/(\/home\/dev\/[^/]+).*/, "$1"))).toBe(false);
  });
});

test.each(
  Object.entries({
    empty: "",
    blank: " \r\n",
    "only a comment": "// to do",
    "an empty object": "{}",
    "empty hooks": '{ "hooks": { "PreToolUse": [ ] } }\n',
    minified: JSON.stringify({ model: "opus", hooks: { PreToolUse: [MINE] } }),
    "tabs and CRLF": JSON.stringify({ model: "opus", hooks: { Stop: [MINE] } }, null, "\t").replaceAll("\n", "\r\n"),
    "a byte order mark": '\uFEFF{\n    "model": "é😀"\n}',
    "comments and trailing commas": '{\n  // why\n  "model": "opus", // this\n  "hooks": { /* none */ },\n}\n',
    "a last line comment": '{\n  "model": "opus" // this\n}\n',
    "a key given twice": '{"hooks": {"Stop": []}, "hooks": {}}',
  }),
)("a settings file with %s is added to, and restored to the byte", async (_name, text) => {
  writeFiles(world.home, { [SETTINGS]: text });
  await install();
  const errors = [];
  const { hooks, ...rest } = parse(read().replace("\uFEFF", ""), errors, { allowTrailingComma: true });
  const { hooks: _hooks, ...before } = parse(text.replace("\uFEFF", "")) ?? {};
  expect([errors, rest]).toEqual([[], before]);
  expect(hooks.PreToolUse.at(-1)).toMatchObject({ matcher: "*", hooks: [{ onFailure: "block", timeout: 30 }] });
  if (text.includes("\r\n")) expect(read()).not.toMatch(/[^\r]\n/);
  await uninstall();
  expect(read()).toBe(text);
});

test("any settings keep their meaning, whether uninstall has its receipt or not", () => {
  const installer = hostNamed("claude-code").installer;
  const events = fc.dictionary(fc.constantFrom("PreToolUse", "Stop", "SessionStart"), fc.constant([MINE]), {
    minKeys: 1,
  });
  const settings = fc.record({ env: fc.jsonValue(), hooks: events, model: fc.string() }, { requiredKeys: ["model"] });
  fc.assert(
    fc.property(settings, fc.constantFrom(0, 2, "\t"), (data, indent) => {
      const text = JSON.stringify(data, null, indent);
      const edited = installer.add(text, { stateDir: "/state", ask: "host" });
      expect(JSON.parse(edited.text).hooks.PostToolUse).toHaveLength(1);
      expect([cutSpans(edited.text, edited.added), installer.remove(edited.text)]).toEqual([text, text]);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("uninstall keeps what was changed after init, even inside our own group", async () => {
  await install();
  const data = JSON.parse(read());
  data.hooks.PreToolUse[0].hooks.push(...MINE.hooks);
  writeFiles(world.home, { [SETTINGS]: JSON.stringify({ ...data, model: "opus" }, null, 4) });
  await uninstall();
  expect(JSON.parse(read())).toEqual({ hooks: { PreToolUse: [{ ...MINE, matcher: "*" }] }, model: "opus" });
});

test("a hook from an install that has moved is replaced, not joined", async () => {
  const old = {
    matcher: "*",
    hooks: [{ type: "command", command: "'/old place/node' '/old place/sallyport.cjs' hook claude-code" }],
  };
  writeFiles(world.home, { [SETTINGS]: JSON.stringify({ hooks: { PreToolUse: [old, MINE] } }) });
  expect((await install()).change).toBe("updated");
  expect(JSON.parse(read()).hooks.PreToolUse).toHaveLength(2);
  expect(read()).not.toContain("old place");
});

test("a link stays a link, and a file keeps its mode", async () => {
  writeFiles(world.home, { "dotfiles/claude.json": "{}\n" });
  chmodSync(world.inHome("dotfiles/claude.json"), 0o600);
  mkdirSync(world.inHome(".claude"));
  symlinkSync("../dotfiles/claude.json", world.inHome(SETTINGS));
  await install();
  expect(read("dotfiles/claude.json")).toContain("PreToolUse");
  expect(statSync(world.inHome(SETTINGS)).mode & 0o777).toBe(0o600);
  rmSync(world.inHome("dotfiles/claude.json"));
  await install();
  expect(lstatSync(world.inHome(SETTINGS)).isSymbolicLink()).toBe(true);
});

test.each([
  ['{\n"model": }', /line 2/],
  ["[]", /object/],
  ['{"hooks": []}', /"hooks"/],
  ['{"hooks": {"PreToolUse": {}}}', /hooks\.PreToolUse/],
  [Buffer.from("\uFEFF{}", "utf16le"), /UTF-8/],
])("the file %j is left alone, and the cause is named", (content, cause) => {
  writeFiles(world.home, { [SETTINGS]: content });
  expect(world.sallyport(["init", "claude-code"])).toMatchObject({ status: 1, stderr: expect.stringMatching(cause) });
  expect(readFileSync(world.inHome(SETTINGS))).toEqual(Buffer.from(content));
});

test("a read-only file is left alone", async () => {
  writeFiles(world.home, { [SETTINGS]: "{}" });
  chmodSync(world.inHome(SETTINGS), 0o444);
  await expect(install()).rejects.toThrow(/read-only/);
  expect(read()).toBe("{}");
});

test("plain init finds the hosts, and one host's trouble does not stop the rest", () => {
  writeFiles(world.home, { ".codex/hooks.json": "{", "bin/gemini": "" });
  chmodSync(world.inHome("bin/gemini"), 0o755);
  const { status, stdout, stderr } = world.sallyport(["init"], { env: { PATH: world.inHome("bin") } });
  expect([status, stderr]).toEqual([1, expect.stringContaining(".codex/hooks.json")]);
  expect(stdout).toContain(world.inHome(".gemini/settings.json"));
  expect(existsSync(world.inHome(".claude"))).toBe(false);
});

test("init offers to import rule lists, and imports nothing unasked", () => {
  writeFiles(world.home, { [SETTINGS]: '{"permissions": {"allow": ["Bash(make *)"]}}' });
  expect(world.sallyport(["init", "claude-code"]).stdout).toContain("sallyport import");
  expect(existsSync(`${world.stateDir}/policy.yaml`)).toBe(false);
});

test("uninstall passes over a broken file that holds no hook", () => {
  writeFiles(world.home, { [SETTINGS]: "{" });
  expect(world.sallyport(["uninstall"])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("nothing changed"),
  });
});

test("init says so where the host will not load the file", () => {
  writeFiles(world.home, { [SETTINGS]: "{\n// mine\n}" });
  expect(world.sallyport(["init", "claude-code"]).stdout).toMatch(/INACTIVE[\s\S]*a comment at line 2/);
});

test("runs of init at the same time install one hook", async () => {
  const start = () =>
    spawn(process.execPath, [BIN, "init", "claude-code"], { cwd: world.project, env: world.env, stdio: "ignore" });
  const exits = await Promise.all([start(), start(), start()].map((child) => once(child, "exit")));
  expect(exits.map(([status]) => status)).toEqual([0, 0, 0]);
  expect(JSON.parse(read()).hooks.PreToolUse).toHaveLength(1);
});

test("trust in Codex is added on request, and taken out to the byte", () => {
  const config = '# mine\r\nmodel = "gpt"';
  writeFiles(world.home, { ".codex/config.toml": config });
  world.sallyport(["init", "codex"]);
  expect(read(".codex/config.toml")).toBe(config);
  world.sallyport(["init", "codex", "--trust"]);
  world.sallyport(["init", "codex", "--trust", "--ask", "inbox"]);
  expect(read(".codex/config.toml").match(/trusted_hash/g)).toHaveLength(4);
  world.sallyport(["uninstall"]);
  expect(read(".codex/config.toml")).toBe(config);
});
