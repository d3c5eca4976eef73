import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { makeScratch } from "../support/scratch.js";

const ROOT = resolve(import.meta.dirname, "../..");
const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const scratch = makeScratch();
const modules = join(scratch.root, "app/node_modules");
const bin = join(modules, "sallyport", manifest.bin.sallyport);
const node = (args, input = "") =>
  spawnSync(process.execPath, args, { cwd: dirname(modules), env: scratch.env, encoding: "utf8", input });
afterAll(scratch.remove);

// The packed files, with only the declared dependencies beside them.
beforeAll(() => {
  const tarball = execFileSync("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", scratch.root], {
    cwd: ROOT,
    encoding: "utf8",
  });
  mkdirSync(join(modules, "sallyport"), { recursive: true });
  execFileSync("tar", [
    "xzf",
    join(scratch.root, tarball.trim()),
    "-C",
    join(modules, "sallyport"),
    "--strip-components=1",
  ]);
  for (const name of Object.keys(manifest.dependencies)) {
    mkdirSync(dirname(join(modules, name)), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), join(modules, name));
  }
});

test("the packed command line lists every command, and judges", () => {
  const { stdout } = node([bin, "--help"]);
  for (const file of readdirSync(join(ROOT, "src/cli/commands")))
    expect(stdout).toContain(`\n  ${file.replace(".ts", "")} `);
  expect(node([bin, "--version"]).stdout.trim()).toBe(manifest.version);
  expect(node([bin, "check", "--", "rm -rf /"]).status).toBe(4);
});

test("the packed hook answers the same with and without its code cache", () => {
  const payload = JSON.stringify({
    hook_event_name: "PreToolUse",
    tool_name: "Bash",
    tool_input: { command: "ls | sort -r" },
  });
  const answers = [1, 2, 3].map(() => node([bin, "hook", "claude-code"], payload).stdout);
  expect(readdirSync(join(scratch.stateDir, "cache")).filter((name) => name.startsWith("hook.cjs"))).toHaveLength(1);
  expect(answers).toEqual(Array(3).fill(expect.stringContaining('"permissionDecision":"allow"')));
});

test("the packed library loads without the optional SDKs", () => {
  const script = `import { createGate } from "sallyport";
    const gate = await createGate();
    console.log((await gate.evaluate({ tool: "Bash", input: { command: "git push" } })).decision);
    await gate.close();`;
  expect(node(["--input-type=module", "-e", script]).stdout).toBe("ask\n");
});

test("the installed package, with all that it depends on, takes at most 80 MB", () => {
  const { packages } = JSON.parse(readFileSync(join(ROOT, "package-lock.json"), "utf8"));
  const needed = Object.keys(packages).filter((path) => path && !packages[path].dev && !packages[path].devOptional);
  const paths = [join(modules, "sallyport"), ...needed.map((path) => join(ROOT, path)).filter(existsSync)];
  const total = execFileSync("du", ["-skc", ...paths], { encoding: "utf8" })
    .trim()
    .split("\n")
    .at(-1);
  expect(Number.parseInt(total, 10) * 1024).toBeLessThanOrEqual(80e6);
});
