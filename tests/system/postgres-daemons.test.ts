import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test, vi } from "vitest";
import { bash, connect, ledgerOf, startDaemon, write } from "../support/daemon.js";
import { startPostgres } from "../support/postgres.js";
import { makeScratch } from "../support/scratch.js";

const soon = { timeout: 60_000 };
const postgres = await startPostgres();
const database = ["--database", await postgres.createDatabase()];
const scratch = makeScratch();

/** Each has a state directory of its own, as on two machines. */
const start = (index) => startDaemon(scratch, database, { SALLYPORT_HOME: `${scratch.stateDir}${index || ""}` });
const daemons = await Promise.all([start(0), start(1)]);

afterAll(async () => {
  await Promise.all(daemons.map((daemon) => daemon.stop()));
  await postgres.remove().finally(scratch.remove);
});

const proposal = (action, more) => ({ session: "shared", actions: [action], ...more });

async function expectWakeAcrossDaemons(name) {
  const [first, second] = daemons;
  const operator = await connect(second.url, first.operatorToken);
  const result = first.agent("proposal.submit", proposal(write(join(scratch.home, name)), { waitMs: 60_000 }));
  const find = () => operator.paramsOf("permission.requested").find(({ summary }) => summary.includes(name));
  const { fingerprint } = await vi.waitUntil(find, soon);
  await operator.call("permission.approve", { fingerprint });
  expect((await result).status).toBe("done");
}

/**
 * Eight clients raise requests, answer them and make allowed calls, through both daemons, from before `disturb`
 * until after it. Then everything that was acknowledged must be in the store.
 */
async function expectNothingLost(label, disturb) {
  const acknowledged = { ran: [], answered: [] };
  let count = 0;
  let loading = true;
  async function step({ agent, operator }) {
    const name = `${label}-${++count}.txt`;
    if ((await agent("proposal.submit", proposal(write(name)))).status === "done") acknowledged.ran.push(name);
    const { offenders } = await agent("proposal.submit", proposal(write(join(scratch.home, name))));
    const [{ fingerprint }] = offenders;
    await operator("permission.approve", { fingerprint });
    acknowledged.answered.push(fingerprint);
  }
  const clients = Array.from({ length: 8 }, async (_, index) => {
    while (loading) await step(daemons[index % 2]).catch(() => sleep(50));
  });
  const more = (wanted = acknowledged.answered.length + 30) =>
    vi.waitUntil(() => acknowledged.answered.length >= wanted, soon);
  try {
    await more();
    await disturb();
    await more();
  } finally {
    loading = false;
    await Promise.all(clients);
  }

  const entries = ledgerOf(scratch, database);
  const { grants } = await daemons[0].operator("permission.list");
  const recorded = entries.filter(({ decision }) => decision === "allow");
  expect(recorded.map(({ call }) => call.input.file_path)).toEqual(expect.arrayContaining(acknowledged.ran));
  for (const kept of [grants, recorded.filter(({ kind }) => kind === "answer")]) {
    expect(kept.map(({ fingerprint }) => fingerprint)).toEqual(expect.arrayContaining(acknowledged.answered));
  }
  for (const { operator } of daemons)
    expect(await operator("history.verify")).toMatchObject({ ok: true, entries: entries.length });
  expect(scratch.sallyport(["log", "verify", ...database]).status).toBe(0);
}

test("a request raised on one daemon is heard and answered on the other", () => expectWakeAcrossDaemons("across.txt"));

test("a once that fifty clients race for, on two daemons, runs once", async () => {
  const racing = proposal(bash("echo ran >> ~/race.txt"));
  const [{ fingerprint }] = (await daemons[0].agent("proposal.submit", racing)).offenders;
  await daemons[1].operator("permission.approve", { fingerprint, scope: "once" });
  const clients = await Promise.all(
    Array.from({ length: 50 }, (_, index) => connect(daemons[index % 2].url, daemons[index % 2].agentToken)),
  );
  const results = await Promise.all(clients.map(({ call }) => call("proposal.submit", racing)));
  expect(results.map(({ status }) => status).sort()).toEqual(["done", ...Array(49).fill("pending")]);
  expect(readFileSync(join(scratch.home, "race.txt"), "utf8")).toBe("ran\n");
});

test("killing a daemon under load loses nothing that was acknowledged", () =>
  expectNothingLost("kill", async () => {
    await daemons[0].stop("SIGKILL");
    daemons[0] = await start(0);
  }));

test("nor does a crash of the database, during which nothing runs", () =>
  expectNothingLost("crash", async () => {
    await postgres.crash();
    try {
      expect((await fetch(`${daemons[0].url}/api/health`)).status).toBe(503);
      await expect(daemons[1].agent("proposal.submit", proposal(bash("ls")))).rejects.toMatchObject({ code: -32053 });
    } finally {
      await postgres.start();
    }
  }));

test("after that the daemons still wake each other", () => expectWakeAcrossDaemons("after.txt"));

test("the database's address is not among a daemon's arguments, for an agent to list", () => {
  expect(readFileSync(`/proc/${daemons[0].pid}/cmdline`, "utf8")).not.toContain("postgres://");
});
