// The inbox's History on a ledger of a million entries, all from the last four weeks.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { bash, startDaemon } from "../tests/support/daemon.js";
import { makeScratch } from "../tests/support/scratch.js";
import { corpusCommands, loadSource, USUAL } from "./fixtures.mjs";
import { median, times } from "./timing.mjs";

const ENTRIES = Number(process.env.BENCH_ENTRIES ?? 1_000_000);
const SPAN_MS = 28 * 86_400_000;
const HURRY = { withinMs: 300 };

/** Copies of a real allowed call and a real question, with other commands, sessions and times. */
async function fill(scratch) {
  const daemon = await startDaemon(scratch);
  for (const command of ["cat README.md", "git push origin main"])
    await daemon.agent("proposal.submit", { session: "s", actions: [bash(command)] });
  const [asked, allowed] = (await daemon.operator("history.list", { kind: "call" })).rows.map(({ entry }) => entry);
  await daemon.stop();
  const { openSqlite, headOf, columnsOf } = await loadSource(scratch, ["store/sqlite", "ledger/ledger"]);
  const commands = corpusCommands(scratch) ?? [USUAL];
  const database = await openSqlite(scratch.stateDir);
  const start = Date.now() - SPAN_MS;
  await database.transaction(async (sql) => {
    let { seq, hash } = await headOf(sql);
    for (let index = 0; index < ENTRIES; index++) {
      const entry = {
        ...(index % 20 === 0 ? asked : allowed),
        seq: ++seq,
        time: new Date(start + (index * SPAN_MS) / ENTRIES).toISOString(),
        session: `session-${Math.floor(index / 400)}`,
        fingerprint: hash.slice(-32),
        call: bash(index === 0 ? "echo the oldest Überblick" : commands[index % commands.length]),
        prev: hash,
        hash: undefined,
      };
      const body = JSON.stringify(entry);
      hash = createHash("sha256").update(body).digest("hex");
      await sql.run("INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [seq, ...columnsOf(entry), body, hash]);
    }
  });
  await database.close();
}

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function usual(work) {
  const all = [];
  for (let round = 0; round < 5; round++) all.push(await timed(work));
  return median(all);
}

/** Asks as the page does, until the answer is whole. */
async function firstReading({ operator }, method, params) {
  const turns = [];
  for (let partial = true; partial; )
    turns.push(await timed(async () => ({ partial } = await operator(method, { ...params, ...HURRY }))));
  const total = turns.reduce((sum, each) => sum + each);
  return `${(total / 1000).toFixed(1)} s, with a partial answer every ${Math.round(median(turns))} ms`;
}

async function figures(scratch, daemon) {
  const { operator } = daemon;
  const page = (query) => () => operator("history.list", { ...query, limit: 25 });
  const result = [
    { name: "first page, before anything is read", value: `${Math.round(await timed(page({})))} ms` },
    { name: "first chart of a day", value: await firstReading(daemon, "history.stats", { period: "day" }) },
    { name: "first chart of a month", value: await firstReading(daemon, "history.stats", { period: "month" }) },
    { name: "first reading for search", value: await firstReading(daemon, "history.overview", {}) },
  ];
  const yardstick = await usual(page({}));
  const later = {
    "newest page": page({}),
    "search for the oldest entry": page({ text: "überblick oldest" }),
    "search for what no entry has": page({ text: "kubectl zebra" }),
    "search for a short word that no entry has": page({ text: "qxzj" }),
    "oldest session": () => operator("session.timeline", { workspace: scratch.project, session: "session-0" }),
    "chart of a month": () => operator("history.stats", { period: "month" }),
  };
  for (const [name, work] of Object.entries(later)) {
    const ms = await usual(work);
    result.push({ name: `then, ${name}`, value: `${Math.round(ms)} ms (${times(ms, yardstick)} of the newest page)` });
  }
  const [, kilobytes] = /VmRSS:\s+(\d+)/.exec(readFileSync(join("/proc", String(daemon.pid), "status"), "utf8"));
  return [...result, { name: "the daemon's memory", value: `${Math.round(kilobytes / 1024)} MB` }];
}

export async function measure() {
  const scratch = makeScratch();
  try {
    await fill(scratch);
    const daemon = await startDaemon(scratch);
    return await figures(scratch, daemon).finally(() => daemon.stop());
  } finally {
    scratch.remove();
  }
}
