import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { recording } from "../../src/ledger/ledger.js";
import { rewritingLedger } from "../../src/store/rewriting.js";
import { openSqlite } from "../../src/store/sqlite.js";
import { bash, rpcClient, startDaemon, write } from "../support/daemon.js";
import { makeScratch, writeFiles } from "../support/scratch.js";

const scratch = makeScratch();
const daemon = await startDaemon(scratch);
const database = await openSqlite(scratch.stateDir);
const { operator } = daemon;

afterAll(async () => {
  await Promise.all([daemon.stop(), database.close()]);
  scratch.remove();
});

const submit = (session, action, waitMs?) => daemon.agent("proposal.submit", { session, actions: [action], waitMs });
const rows = async (query) => (await operator("history.list", query)).rows;
const found = async (text) => (await rows({ text, kind: "call" })).map(({ summary }) => summary);

async function answered(name, answer, note?) {
  const call = submit("answers", write(join(scratch.home, name)), 60_000);
  await expect.poll(() => operator("inbox.cards"), { timeout: 60_000 }).toHaveLength(1);
  const [{ id, revision }] = await operator("inbox.cards");
  await operator("inbox.answer", { id, revision, answer, note });
  await call;
}

test("each call counts once, a refused or timed-out one as denied, in the chart as in stats", async () => {
  await answered("once.txt", "once");
  await answered("always.txt", "always");
  await answered("no.txt", "reject", "Not there");
  await submit("answers", write(join(scratch.home, "late.txt")), 50);
  await submit("answers", write(join(scratch.home, "always.txt")));

  const { totals, buckets } = await operator("history.stats", { period: "week", timeZone: "Asia/Kathmandu" });
  expect(totals).toEqual({ allowed: 1, contained: 0, asked: 2, denied: 2 });
  const stats = JSON.parse(scratch.sallyport(["stats", "--json"]).stdout);
  expect(stats).toMatchObject({ calls: 5, allow: 1, ask: 2, deny: 2, questions: 4 });
  expect(buckets.map(({ start }) => start.slice(11, 16))).toEqual(Array(7).fill("18:15"));
  expect(buckets.reduce((sum, { denied }) => sum + denied, 0)).toBe(2);
  await expect(operator("history.stats", { timeZone: "Mars/Olympus" })).rejects.toThrow("time zone");
});

test("a question's row says how it was answered and by whom, and is found by that", async () => {
  expect((await rows({ decision: "ask" })).map(({ remark }) => remark)).toEqual([
    "Timed out, and was denied",
    "Rejected by token:operator: Not there",
    "Approved for always by token:operator",
    "Approved once by token:operator",
  ]);
  expect(await found("asked timed OUT")).toEqual([expect.stringContaining("late.txt")]);
});

test("a search is of the words that are shown, in any order and case", async () => {
  for (const command of ["git push --force origin main", "git push origin main", "rm -f ~/Überblick.md"])
    await submit("words", bash(command));
  expect(await found("--force")).toEqual(["git push --force origin main"]);
  expect(await found("main PUSH")).toHaveLength(2);
  expect(await found("überblick")).toEqual(["rm -f ~/Überblick.md"]);
  expect(await found("agent in project ~/über")).toHaveLength(1);
  const [{ entry, remark }] = await rows({ session: "words" });
  expect(remark).toBe("Waiting for an answer");
  expect(await found(entry.fingerprint)).toHaveLength(1);
});

test("rows say what was done to the gate", async () => {
  await operator("permission.set_tier", { tier: "read-only" });
  await operator("permission.set_tier", { tier: null });
  const { id } = await operator("permission.grant", { rule: "read_url(example.com)", lifetimeMs: 7_200_000 });
  await operator("permission.revoke", { id });
  expect((await rows({ limit: 4 })).map(({ label, summary, remark }) => [label, summary, remark])).toEqual([
    ["Revoked", "read_url(example.com)", "It was granted for every session"],
    ["Grant", "read_url(example.com)", "Granted for every session, lapsing after 2 hours"],
    ["Tier", "Reset the tier of the repository to the policy's", undefined],
    ["Tier", "Set the tier of the repository to read-only", undefined],
  ]);
});

test("a joined machine's entry has its own time, and its repository is not spoken for", async () => {
  const { token } = await operator("token.create", { name: "laptop", kind: "agent" });
  const [{ entry }] = await rows({ text: "überblick" });
  const time = new Date(Date.now() - 3 * 86_400_000).toISOString();
  const entries = [{ ...entry, time, judged: { sandbox: "own", subagent: "Explore" } }];
  await rpcClient(daemon.url, token)("team.forward", { machine: "a".repeat(32), entries });
  const workspace = `laptop:${scratch.project}`;

  expect(await rows({ until: time })).toMatchObject([{ time, actor: "laptop/agent's subagent Explore" }]);
  expect(await rows({ workspace, since: new Date(Date.now() - 86_400_000).toISOString() })).toEqual([]);
  const asked = async (period) => (await operator("history.stats", { period })).totals.asked;
  expect((await asked("week")) - (await asked("day"))).toBe(1);
  expect((await operator("history.overview", { agent: "laptop/agent" })).sessions).toMatchObject([{ workspace }]);

  const name = { workspace, session: "laptop/words" };
  expect(await operator("session.timeline", name)).toMatchObject({ machine: "laptop", steps: [{ time }] });
  await expect(operator("undo.preview", name)).rejects.toThrow("Do this there");
  expect(await operator("permission.list", { repository: workspace })).not.toHaveProperty("tier");
  await expect(operator("permission.set_tier", { repository: workspace, tier: "read-only" })).rejects.toThrow("reach");
});

test("a policy's limit is told, and a broken policy hides no grant", async () => {
  writeFiles(scratch.project, { "sallyport.yaml": "tier: workspace-write\n" });
  expect(await operator("permission.list")).toMatchObject({ reach: "agents", highestTier: "workspace-write" });
  writeFiles(scratch.project, { "sallyport.yaml": "tier: [\n" });
  const listed = await operator("permission.list");
  expect(listed.problem).toContain("sallyport.yaml");
  expect(listed.grants).toContainEqual(expect.objectContaining({ scope: "always" }));
  expect(await operator("permission.list", { repository: scratch.home })).toMatchObject({ reach: "none" });
  rmSync(join(scratch.project, "sallyport.yaml"));
});

test("what a person has blanked is no longer found or quoted", async () => {
  const [{ entry }] = await rows({ text: "--force" });
  expect(scratch.sallyport(["log", "blank", String(entry.seq)]).stderr).toBe("");
  expect(await found("--force")).toEqual([]);
  expect(JSON.stringify(await operator("history.stats"))).not.toContain("--force");
});

test("a long ledger is read in turns, and paged with no entry lost or repeated", async () => {
  await recording(database, async (_sql, append) => {
    for (let index = 0; index < 2000; index += 1)
      await append({ kind: "undo", by: "test", detail: { before: `Filler 100% ${index}` } });
  });
  const hurried = () => operator("history.list", { text: "late.txt", kind: "call", withinMs: 0 });
  expect(await hurried()).toEqual({ rows: [], partial: true });
  await expect.poll(hurried, { timeout: 60_000 }).toEqual({ rows: [expect.anything()] });

  const seen = [];
  for (let before = Number.MAX_SAFE_INTEGER; before !== undefined; ) {
    const page = await operator("history.list", { text: "filler 100%", limit: 200, before });
    seen.push(...page.rows.map(({ summary }) => Number(summary.split(" ")[2])));
    before = page.next;
  }
  expect(seen).toEqual(Array.from({ length: 2000 }, (_, index) => 1999 - index));
});

test("an unreadable entry is one row, and stops nothing", async () => {
  const seq = (await rows({ limit: 2 }))[1].entry.seq;
  await database.transaction((sql) =>
    rewritingLedger(sql, "sqlite", () => sql.run("UPDATE ledger SET body = '{\"seq' WHERE seq = ?", [seq])),
  );
  expect((await rows({ limit: 3 })).map(({ label }) => label)).toEqual(["Undo", "Unreadable", "Undo"]);
  expect((await operator("history.stats", { period: "month" })).totals.denied).toBe(2);
  expect(await operator("history.verify")).toMatchObject({ ok: false, seq });
  expect(await operator("permission.suggest")).toEqual(expect.any(Array));
});
