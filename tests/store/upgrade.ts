import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { cardsOf } from "../../src/daemon/cards.js";
import { Keeper } from "../../src/gate/keeper.js";
import { writeCheckpoint } from "../../src/ledger/checkpoint.js";
import { verifyLedger } from "../../src/ledger/verify.js";
import { Gate } from "../../src/library/gate.js";
import { connect } from "../../src/store/driver.js";
import { migrations } from "../../src/store/migrations.js";
import { openStore } from "../../src/store/open.js";
import { databaseFile } from "../../src/store/sqlite.js";

/** Every row that the library of 0.1.0 stored for the sessions "a" and "b", which worked in `/`. */
const { time, tables } = JSON.parse(readFileSync(join(import.meta.dirname, "fixtures/format-1.json"), "utf8"));

const inserts = (mark) =>
  Object.entries(tables).flatMap(([table, rows]) =>
    rows.map((row) => {
      const columns = Object.keys(row);
      return [`INSERT INTO ${table} (${columns}) VALUES (${columns.map((_, at) => mark(at))})`, Object.values(row)];
    }),
  );

function restoreSqlite(stateDir) {
  const connection = connect(databaseFile(stateDir));
  for (const statement of [...migrations("sqlite")[0], "PRAGMA user_version = 1"]) connection.exec(statement);
  for (const [text, values] of inserts(() => "?")) connection.prepare(text).run(...values);
  connection.close();
}

async function restorePostgres(url) {
  const client = new pg.Client(url);
  await client.connect();
  for (const statement of migrations("postgres")[0]) await client.query(statement);
  await client.query("CREATE TABLE sallyport_store AS SELECT 'old'::text AS id, 1 AS version");
  for (const [text, values] of inserts((at) => `$${at + 1}`)) await client.query(text, values);
  await client.end();
}

const deploy = (target) => ({ tool: "deploy", input: { target } });
const bare = (tool) => ({ tool, input: {} });

export function upgradeContract({ createUrl }) {
  test("a store of format 1 opens whole: its ledger, grants, tiers and waiting requests", async () => {
    const stateDir = mkdtempSync(join(tmpdir(), "sallyport-upgrade-"));
    const url = await createUrl();
    await (url ? restorePostgres(url) : restoreSqlite(stateDir));
    vi.useFakeTimers({ toFake: ["Date"], now: time, shouldAdvanceTime: true });
    const database = await openStore(stateDir, url);
    onTestFinished(async () => {
      vi.useRealTimers();
      await database.close();
      rmSync(stateDir, { recursive: true });
    });
    writeCheckpoint(database.checkpointFile, tables.ledger.at(-1));
    const keeper = new Keeper(database, stateDir);
    const [a, b] = ["a", "b"].map((session) => {
      const caller = { agent: "library", session, startDir: "/", env: { HOME: stateDir }, sandbox: "none" };
      const gate = Gate.over(keeper, caller, { approver: "queue" });
      for (const name of ["deploy", "publish", "notify", "note"])
        gate.register({ name, tier: name === "note" ? "read-only" : "full-access", run: () => "ok" });
      return gate;
    });
    const statusOf = async (gate, call) => (await gate.execute(call)).status;

    expect(await verifyLedger(database)).toMatchObject({ ok: true, entries: tables.ledger.length });
    expect(await a.grants()).toEqual(tables.grants.map(({ body }) => JSON.parse(body)));
    const pending = await a.pending();
    expect(pending).toHaveLength(tables.requests.length);
    for (const { body } of tables.requests) expect(pending).toContainEqual(expect.objectContaining(JSON.parse(body)));
    const cards = await cardsOf(
      database,
      (await keeper.situation({ session: "a", startDir: "/", env: { HOME: stateDir } })).site,
      pending,
    );
    expect(cards.map(({ session }) => session)).toEqual(["a", "b", "a"]);
    expect(cards[2].steps).toMatchObject([{ call: 0 }, { tool: "note" }, { call: 0 }, { call: 1 }]);

    expect(await statusOf(b, bare("publish"))).toBe("done");
    expect(await statusOf(a, bare("notify"))).toBe("done");
    expect((await b.execute(bare("notify"))).request.granted).toBe("read-only");
    expect(await statusOf(a, deploy("approved"))).toBe("done");
    expect(await statusOf(a, deploy("approved"))).toBe("pending");
    expect((await b.execute(deploy("rejected"))).message).toContain("not today");

    await a.approve(cards[0].id);
    expect(await statusOf(b, pending[0].call)).toBe("pending");
    expect(await statusOf(a, pending[0].call)).toBe("done");
    await a.approve(cards[2].id);
    expect((await a.submit([deploy("twice"), bare("note"), deploy("twice"), deploy("other")])).status).toBe("done");
    expect(await verifyLedger(database)).toMatchObject({ ok: true });
  });
}
