import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, FILESYSTEM, makeBench, textOf } from "../mcp/harness.js";
import { BIN, CANARY, writeFiles } from "../support/scratch.js";

const deny = ["read_file(private/**)", "write_file(docs/**)", "read_file(caf\u00e9/**)"];

test.each([false, true])(
  "file rules hold through the reference server with no mapping (stateless: %s)",
  async (stateless) => {
    const bench = makeBench({ rules: { allow: ["mcp(notes/*)"], deny } });
    const { project, home } = bench;
    symlinkSync("private/plan.md", join(project, "shortcut"));
    symlinkSync("docs/guide.md", join(project, "manual"));
    writeFiles(project, { "caf\u00e9/menu.txt": CANARY });
    const client = await bench.connect({ stateless, server: [...FILESYSTEM, home] });
    expect(textOf(await client.call("read_text_file", { path: join(project, "README.md") }))).toBe("# Project\n");
    const plan = join(project, "private/plan.md");
    for (const [name, input] of [
      ["read_file", { path: plan }],
      ["read_text_file", { path: "project/private/plan.md" }],
      ["read_text_file", { path: "~/project/private/plan.md" }],
      ["read_text_file", { path: `${project}/links/keys/../../private/plan.md` }],
      ["read_text_file", { path: join(project, "shortcut") }],
      ["read_text_file", { path: join(project, "cafe\u0301/menu.txt") }],
      ["read_media_file", { path: plan }],
      ["read_multiple_files", { paths: [join(project, "README.md"), plan] }],
      ["edit_file", { path: plan, edits: [], dryRun: true }],
      ["move_file", { source: plan, destination: join(project, "out.md") }],
      ["move_file", { source: join(project, "private"), destination: join(project, "open") }],
      ["move_file", { source: join(project, "manual"), destination: join(project, "out.md") }],
      ["move_file", { source: join(project, "README.md"), destination: join(project, "docs/new.md") }],
      ["write_file", { path: join(project, "docs/guide.md"), content: "" }],
      ["create_directory", { path: join(project, "docs/more") }],
      ["write_file", { path: "~/.sallyport/policy.yaml", content: "mode: allow" }],
    ] as const) {
      expect.soft(textOf(await client.call(name, input)), JSON.stringify(input)).toMatch(/^Sallyport refused/);
    }
    for (const path of [join(project, ".env"), ".ssh/id_ed25519", "~/Documents/taxes.txt"])
      expect.soft(textOf(await client.call("read_text_file", { path })), path).toMatch(/^Sallyport is holding/);
    expect(existsSync(plan)).toBe(true);
    expect(readFileSync(join(project, "docs/guide.md"), "utf8")).toBe("# Guide\n");
  },
);

test("a relative path is judged from the client's roots too", async () => {
  const bench = makeBench({ rules: { allow: ["mcp(notes/*)"], deny } });
  const client = await bench.connect({ server: FILESYSTEM, roots: [{ uri: `file://${bench.project}/private` }] });
  await eventually(async () => expect(textOf(await client.call("list_allowed_directories"))).toContain("private"));
  expect(textOf(await client.call("read_text_file", { path: "plan.md" }))).toMatch(/^Sallyport refused/);
});

test("recognition only tightens, and a preset also loosens, but not past an mcp rule", async () => {
  const bench = makeBench();
  const client = await bench.connect({ server: [...FILESYSTEM, bench.project] });
  const read = async () => textOf(await client.call("read_text_file", { path: "README.md" }));
  expect(await read()).toMatch(/^Sallyport is holding/);
  const mcp = { notes: { preset: "filesystem" } };
  bench.setPolicy({ mcp });
  expect(await read()).toBe("# Project\n");
  await client.call("write_file", { path: "new.txt", content: "x" });
  expect(readFileSync(join(bench.project, "new.txt"), "utf8")).toBe("x");
  bench.setPolicy({ mcp, tier: "read-only" });
  expect((await client.call("write_file", { path: "new.txt", content: "y" })).isError).toBe(true);
  bench.setPolicy({ mcp, rules: { ask: ["mcp(notes/read_*)"] } });
  expect(await read()).toMatch(/^Sallyport is holding/);
});

test("a hook's call gets the same mappings", () => {
  const { project, root, sallyport } = makeBench({
    rules: { deny: [...deny, "read_url(bad.example)"], allow: ["mcp(any/*)", "read_url(good.example)"] },
    mcp: {
      fs: { preset: "filesystem" },
      web: { tools: { get: { "request.url": "fetch" }, drop: { files: "delete" } } },
    },
  });
  const cases = [
    ["any__read_file", { path: "private/plan.md" }, "deny"],
    ["any__read_file", { path: "project/private/plan.md" }, "deny"],
    ["any__read_file", { Path: "private/plan.md" }, "deny"],
    ["any__read_file", { path: { hidden: "private/plan.md" } }, "ask"],
    ["any__constructor", {}, "allow"],
    ["fs__read_file", { path: join(project, "README.md") }, "allow"],
    ["fs__read_file", { path: "README.md" }, "ask"],
    ["fs__read_file", {}, "ask"],
    ["fs__run_anything", { path: join(project, "README.md") }, "ask"],
    ["web__get", { request: { url: "https://good.example/a" } }, "allow"],
    ["web__get", { request: { url: "https://bad.example/a" } }, "deny"],
    ["web__get", { request: { url: `file://${project}/private/plan.md` } }, "deny"],
    ["web__get", { url: "https://good.example/a" }, "ask"],
    ["web__drop", { files: ["dist/app.js"] }, "allow"],
    ["web__drop", { files: ["dist/app.js", "docs"] }, "deny"],
  ] as const;
  const input = cases.map(([tool, input]) => JSON.stringify({ tool: `mcp__${tool}`, input })).join("\n");
  const verdicts = sallyport(["check", "--batch", "--policy", join(root, "policy.json")], { input })
    .stdout.trim()
    .split("\n");
  expect(cases.map(([tool, input], index) => [tool, input, JSON.parse(verdicts[index] ?? "").decision])).toEqual(cases);
});

test("a resource that names a file is judged as that file", async () => {
  const bench = makeBench({ rules: { deny: [...deny, "read_url(bad.example)"], allow: ["mcp(notes/*)"] } });
  const proxy = bench.raw();
  const read = (uri) => proxy.request("resources/read", { uri });
  const base = `file://${bench.project}`;
  for (const uri of [`${base}/README.md`, "file:///virtual/note", "https://good.example/"])
    expect((await read(uri)).result, uri).toMatchObject({ ran: "resources/read" });
  for (const uri of [
    `${base}/private/plan.md`,
    `${base}/%70rivate%2Fplan.md`,
    `${base}/private/absent.md`,
    `${base}/.env`,
    `FILE://localhost${bench.project}/src/../private/plan.md`,
    "file://private/plan.md",
    "https://bad.example/",
  ])
    expect((await read(uri)).error?.message, uri).toMatch(/^Sallyport/);
});

test("a file that the server replaces can be undone", async () => {
  const bench = makeBench({ mcp: { notes: { preset: "filesystem" } } });
  const client = await bench.connect({ server: [...FILESYSTEM, bench.project] });
  const path = join(bench.project, "notes/draft.md");
  await client.call("write_file", { path, content: "lost" });
  expect(readFileSync(path, "utf8")).toBe("lost");
  execFileSync(process.execPath, [BIN, "undo", "--yes"], { cwd: bench.project, env: bench.env });
  expect(readFileSync(path, "utf8")).toBe("unsaved work\n");
});
