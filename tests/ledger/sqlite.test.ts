import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";
import { afterEach, beforeEach, expect, test } from "vitest";
import { appendEntry } from "../../src/ledger/ledger.js";
import { readPage } from "../../src/ledger/query.js";
import { verifyLedger } from "../../src/ledger/verify.js";
import { databaseFile, openSqlite } from "../../src/store/sqlite.js";
import { makeScratch } from "../support/scratch.js";

let scratch = makeScratch();
beforeEach(() => {
  scratch.remove();
  scratch = makeScratch();
});
afterEach(() => scratch.remove());

async function ledgerOf(count) {
  const database = await openSqlite(scratch.stateDir);
  for (let index = 0; index < count; index++)
    await appendEntry(database, { kind: "call", by: "test", decision: "allow" });
  return database;
}

test("the state is the owner's alone", async () => {
  await ledgerOf(1);
  const paths = [".", ...readdirSync(scratch.stateDir)].map((name) => join(scratch.stateDir, name));
  expect(paths.length).toBeGreaterThan(2);
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
});

test("a store from a later release is refused, not changed", async () => {
  await (await ledgerOf(1)).run("PRAGMA user_version = 99");
  await expect(openSqlite(scratch.stateDir)).rejects.toThrow(/later Sallyport/);
});

test.each([
  ["UPDATE ledger SET body = replace(body, 'allow', 'deny') WHERE seq = 2", "altered"],
  ["UPDATE ledger SET decision = 'deny' WHERE seq = 2", "altered"],
  ["DELETE FROM ledger WHERE seq = 2", "gap"],
  ["DELETE FROM ledger WHERE seq = 4", "truncated"],
  ["DELETE FROM ledger", "truncated"],
])("`%s` is refused, and shows if forced, even after more entries", async (change, problem) => {
  const database = await ledgerOf(4);
  await expect(database.run(change)).rejects.toThrow(/append-only/);
  await database.run("DROP TRIGGER ledger_no_update");
  await database.run("DROP TRIGGER ledger_no_delete");
  await database.run(change);
  expect(await verifyLedger(database)).toMatchObject({ ok: false, problem });
  await appendEntry(database, { kind: "call", by: "test" });
  expect(scratch.sallyport(["log", "verify"]).status).toBe(1);
});

test.each(["substr(body, 1, 20)", "'{}'"])("the log is listed past an entry that has become %s", async (body) => {
  const database = await ledgerOf(3);
  await database.run("DROP TRIGGER ledger_no_update");
  await database.run(`UPDATE ledger SET body = ${body} WHERE seq = 2`);
  const { status, stdout } = scratch.sallyport(["log"]);
  expect(stdout).toMatch(/^ +1 .*\n +2 This entry is damaged.*\n +3 /);
  expect(status).toBe(0);
});

test("a deleted database shows against the checkpoint", async () => {
  await (await ledgerOf(2)).close();
  rmSync(databaseFile(scratch.stateDir));
  expect(scratch.sallyport(["log", "verify"])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("tail is cut"),
  });
});

test("sixteen writers, killed as they write, lose no acknowledged entry and leave no gap", async () => {
  const writer = join(scratch.root, "writer.mjs");
  const source = resolve(import.meta.dirname, "../../src");
  buildSync({
    stdin: {
      resolveDir: source,
      contents: `
        import { writeSync } from "node:fs";
        import { appendEntry } from "./ledger/ledger.js";
        import { openSqlite } from "./store/sqlite.js";
        const database = await openSqlite(process.argv[2]);
        for (let count = 0; count < 60; count++) {
          writeSync(1, (await appendEntry(database, { kind: "call", by: "writer" })).hash + "\\n");
        }`,
    },
    bundle: true,
    platform: "node",
    format: "esm",
    define: { "import.meta.dirname": JSON.stringify(join(source, "model")) },
    outfile: writer,
  });
  const outputs = await Promise.all(
    Array.from({ length: 16 }, async (_, index) => {
      const child = spawn(process.execPath, [writer, scratch.stateDir], { stdio: ["ignore", "pipe", "inherit"] });
      let output = "";
      child.stdout.on("data", (chunk) => {
        output += chunk;
        if (index % 2 === 0) child.kill("SIGKILL");
      });
      const [code] = await once(child, "close");
      expect([0, index % 2 === 0 ? null : 0]).toContain(code);
      return output.split("\n").filter(Boolean);
    }),
  );
  const database = await openSqlite(scratch.stateDir);
  const stored = new Set((await readPage(database, {}, 10_000, "oldest")).map(({ hash }) => hash));
  expect(outputs.flat().length).toBeGreaterThan(8 * 60);
  expect(outputs.flat().filter((hash) => !stored.has(hash))).toEqual([]);
  expect(await verifyLedger(database)).toMatchObject({ ok: true, entries: stored.size });
});

test("hooks that never close the store do not let its log grow", () => {
  const input = JSON.stringify({
    hook_event_name: "PreToolUse",
    tool_name: "Deploy",
    tool_input: { notes: Array(100).fill("a ".repeat(1000)) },
  });
  for (let count = 0; count < 8; count++) scratch.sallyport(["hook", "claude-code"], { input });
  expect(statSync(`${databaseFile(scratch.stateDir)}-wal`).size).toBeLessThan(800_000);
  expect(scratch.sallyport(["log", "verify"]).stdout).toContain("8 entries");
});

test("times are written as ISO 8601", async () => {
  const database = await openSqlite(scratch.stateDir);
  const { time } = await appendEntry(database, { kind: "trust", by: "test" });
  await database.close();
  expect(time).toBe(new Date(time).toISOString());
});
