import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Charts } from "../../src/daemon/history/chart.js";
import { Patience } from "../../src/daemon/history/reading.js";
import { appendEntry, recording } from "../../src/ledger/ledger.js";
import { entryOf, readPage } from "../../src/ledger/query.js";
import { blankEntry, pruneEntries } from "../../src/ledger/removal.js";
import { verifyLedger } from "../../src/ledger/verify.js";
import { addGrant, listGrants, removeGrant } from "../../src/store/grants.js";
import { openStore } from "../../src/store/open.js";
import { getRecord, listRecords, putRecord } from "../../src/store/records.js";
import {
  endAsking,
  endingOf,
  findRequests,
  MAX_PENDING,
  MAX_PENDING_IN_ALL,
  putAsking,
} from "../../src/store/requests.js";
import { dropRemains } from "../../src/store/rewriting.js";

const AWKWARD = "nul \0, lone \ud800, quote ', mark ?, $1, 100% Ünï 🙂";
const KEY = ["space", "name"];
const draft = (more) => ({ kind: "call", by: "test", decision: "allow", ...more });
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

/** What every store does. `createUrl` names a new, empty one; `unguard` is the SQL that lets its ledger be edited. */
export function storeContract({ createUrl, unguard }) {
  /** Two connections to one new store, opened at the same time. */
  async function openPair() {
    const stateDir = mkdtempSync(join(tmpdir(), "sallyport-store-"));
    const url = await createUrl();
    const pair = await times(2, () => openStore(stateDir, url));
    onTestFinished(async () => {
      for (const database of pair) await database.close();
      rmSync(stateDir, { recursive: true });
    });
    return pair;
  }

  async function tampered(statement) {
    const [database] = await openPair();
    await times(5, () => appendEntry(database, draft()));
    await expect(database.run(statement)).rejects.toThrow("append-only");
    for (const step of [...unguard, statement]) await database.run(step);
    return verifyLedger(database);
  }

  async function withRemovals() {
    const [database] = await openPair();
    const dialect = unguard.join().includes(" ON ledger") ? "postgres" : "sqlite";
    for (const fingerprint of ["aa", "bb", "cc", "bb", "dd"])
      await appendEntry(database, draft({ fingerprint, detail: { text: `typed-${fingerprint}` } }));
    expect(await blankEntry(database, dialect, 2, "dev")).toEqual([2, 4]);
    expect(await pruneEntries(database, dialect, "9999", 2, "dev")).toBe(2);
    await dropRemains(database, dialect);
    return database;
  }

  test("a ledger that was blanked and pruned verifies, shows it, and stays append-only", async () => {
    const database = await withRemovals();
    expect(await verifyLedger(database)).toMatchObject({ ok: true, entries: 5, pruned: 2, blanked: 1 });
    const entries = (await readPage(database, {}, 10, "oldest")).map(entryOf);
    expect(entries.map(({ kind, detail }) => detail?.text ?? kind)).toEqual([
      "typed-cc",
      "call",
      "typed-dd",
      "blank",
      "prune",
    ]);
    await expect(database.run("DELETE FROM ledger")).rejects.toThrow("append-only");
  });

  test.each([
    ["DELETE FROM ledger WHERE seq = 3", "gap"],
    [`UPDATE ledger SET body = replace(body, '"by":"blanked"', '"by":"other"') WHERE seq = 4`, "altered"],
    [`UPDATE ledger SET body = replace(body, '"by":"test"', '"blanked":true') WHERE seq = 5`, "altered"],
  ])("a removal that no entry records breaks the chain: %s", async (statement, problem) => {
    const database = await withRemovals();
    for (const step of [...unguard, statement]) await database.run(step);
    expect(await verifyLedger(database)).toMatchObject({ ok: false, problem });
  });

  test("a transaction that throws is undone, and its neighbours are not", async () => {
    const [database, other] = await openPair();
    const outcomes = await Promise.allSettled(
      ["kept", "thrown", "bad-sql", "kept-too"].map((name) =>
        database.transaction(async (sql) => {
          await putRecord(sql, ["space", name], name);
          if (name === "thrown") throw new Error(name);
          if (name === "bad-sql") await sql.run("DELETE FROM nowhere");
        }),
      ),
    );
    expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "rejected", "fulfilled"]);
    expect((await listRecords(other, (name) => ["space", name])).map(({ value }) => value).sort()).toEqual([
      "kept",
      "kept-too",
    ]);
  });

  test("a transaction is the only writer, across connections", async () => {
    const pair = await openPair();
    await times(100, (index) =>
      pair[index % 2].transaction(async (sql) => putRecord(sql, KEY, ((await getRecord(sql, KEY)) ?? 0) + 1)),
    );
    expect(await getRecord(pair[0], KEY)).toBe(100);
  });

  test("an announcement wakes another connection, which then sees the change", async () => {
    const [database, other] = await openPair();
    const seen = [];
    other.subscribe(() => void getRecord(other, KEY).then((value) => seen.push(value)));
    await vi.waitUntil(() => seen.length > 0, 20_000);
    await database.transaction((sql) => putRecord(sql, KEY, "new").then(sql.announce));
    await expect.poll(() => seen, { timeout: 20_000 }).toContain("new");
  });

  test("records keep any text, and lapse", async () => {
    const [database] = await openPair();
    await putRecord(database, ["space", AWKWARD], AWKWARD, 60_000);
    await putRecord(database, ["space", "lapsed"], 1, -1);
    await putRecord(database, ["spaces", "apart"], 1);
    expect(await listRecords(database, (name) => ["space", name])).toEqual([{ name: AWKWARD, value: AWKWARD }]);
  });

  test("of fifty who race for a once, one gets it", async () => {
    const pair = await openPair();
    const terms = { scope: "once", fingerprint: "f".repeat(32), summary: "", asked: [], repository: "/r", by: "test" };
    const grant = await addGrant(pair[0], { ...terms, expires: Date.now() + 60_000 });
    expect(await listGrants(pair[1])).toEqual([grant]);
    const won = await times(50, (index) => pair[index % 2].transaction((sql) => removeGrant(sql, grant.id)));
    expect(won.filter(Boolean)).toHaveLength(1);
  });

  test("a request is found by its start, until its asking ends or passes its deadline", async () => {
    const [database] = await openPair();
    const fingerprint = "ab".repeat(16);
    const lifetimes = { q1: 60_000, q2: 60_000, q3: -1 };
    for (const [asking, lifetimeMs] of Object.entries(lifetimes)) {
      const request = { asking, fingerprint, session: AWKWARD, created: Date.now(), expires: Date.now() + lifetimeMs };
      await database.transaction((sql) => putAsking(sql, [request]));
    }
    expect(await findRequests(database, "ababab")).toHaveLength(2);
    expect(await findRequests(database, "ababac")).toEqual([]);
    await database.transaction((sql) => endAsking(sql, "q2", { why: "rejected", by: AWKWARD }));
    expect(await findRequests(database)).toMatchObject([{ asking: "q1", session: AWKWARD }]);
    expect(await Promise.all(Object.keys(lifetimes).map((asking) => endingOf(database, asking)))).toEqual([
      undefined,
      { why: "rejected", by: AWKWARD },
      { why: "timed-out" },
    ]);
  });

  describe("the queue's limits", () => {
    const put = (database, asking, account, count, lifetimeMs = 600_000) => {
      const shared = { asking, account, session: asking, created: Date.now(), expires: Date.now() + lifetimeMs };
      const requests = Array.from({ length: count }, (_, index) => ({ ...shared, fingerprint: `a${index}` }));
      return database.transaction((sql) => putAsking(sql, requests));
    };

    test.each([
      [AWKWARD, undefined, "from one token"],
      [undefined, "token:other", "from this machine's agents"],
    ])("an asker that has filled its share keeps no other out (%#)", async (greedy, other, whose) => {
      const [database, second] = await openPair();
      await put(database, "q0", greedy, MAX_PENDING, -1);
      await put(database, "q1", greedy, MAX_PENDING - 1);
      await put(database, "q2", greedy, 1);
      await expect(put(second, "q3", greedy, 1)).rejects.toThrow(`${whose}, and has 1000 already waiting`);
      await put(second, "q4", other, MAX_PENDING);
      // A repeat takes no more room, and an answer frees some.
      await put(database, "q2", greedy, 1);
      await database.transaction((sql) => endAsking(sql, "q1", { why: "rejected", by: "dev" }, "a7"));
      await put(database, "q5", greedy, 1);
      await expect(put(database, "q6", greedy, 1)).rejects.toThrow(whose);
    });

    test("all askers together have a limit too", { timeout: 120_000 }, async () => {
      const [database] = await openPair();
      for (let index = 0; index < MAX_PENDING_IN_ALL / MAX_PENDING; index++)
        await put(database, `q${index}`, `token:${index}`, MAX_PENDING);
      await expect(put(database, "last", "token:last", 1)).rejects.toThrow("10000 requests in all");
    });
  });

  test("parallel writers make one chain, and a failed one leaves no gap", async () => {
    const pair = await openPair();
    const failing = (database) =>
      recording(database, (_sql, append) => append(draft()).then(() => Promise.reject(new Error()))).catch(() => 0);
    await times(120, (index) =>
      index % 6 === 0 ? failing(pair[0]) : appendEntry(pair[index % 2], draft({ agent: AWKWARD })),
    );
    expect(await verifyLedger(pair[1])).toMatchObject({ ok: true, entries: 100 });
  });

  test("the ledger is filtered, searched and counted", async () => {
    const [database] = await openPair();
    const call = { tool: "Bash", input: { command: "make" } };
    const verdict = { decision: "allow", contained: true, reasons: [], effects: [] };
    const entry = await appendEntry(database, draft({ agent: AWKWARD, call, verdict, detail: { text: "Half_Done" } }));
    const asking = { ...verdict, decision: "ask", contained: false };
    await appendEntry(database, draft({ decision: "ask", call, verdict: asking, detail: { text: "half done" } }));
    for (const filter of [{ text: "half_done" }, { agent: AWKWARD }, { decision: "allow" }, { before: 2 }]) {
      expect((await readPage(database, filter, 10, "newest")).map(entryOf)).toEqual([entry]);
    }
    const { totals } = await new Charts(database).of("week", "UTC", new Patience(new AbortController().signal));
    expect(totals).toEqual({ allowed: 0, contained: 1, asked: 1, denied: 0 });
  });

  test.each([
    ["UPDATE ledger SET decision = 'deny' WHERE seq = 2", "altered", 2],
    ["DELETE FROM ledger WHERE seq = 3", "gap", 3],
    ["DELETE FROM ledger WHERE seq = 5", "truncated", 5],
  ])("%s is refused, and where it is forced it shows", async (statement, problem, seq) => {
    expect(await tampered(statement)).toMatchObject({ ok: false, problem, seq });
  });
}
