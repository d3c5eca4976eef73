// A hundred WebSocket clients on loopback, each with one call in flight, against one daemon on each store.
import { bash, connect, startDaemon } from "../tests/support/daemon.js";
import { startPostgres } from "../tests/support/postgres.js";
import { makeScratch } from "../tests/support/scratch.js";
import { USUAL } from "./fixtures.mjs";

const CLIENTS = 100;
const ROUNDS = 3;
const ROUND_MS = 1000;

const read = { tool: "Read", input: { file_path: "README.md" } };

/** Each makes one call, and says whether the answer was the expected one. */
const LOADS = {
  "empty method": async (call) => (await call("ping")).ok,
  "evaluate a shell line": async (call, session) =>
    (await call("permission.evaluate", { session, call: bash(USUAL) })).decision === "allow",
  "judge, record and run a Read": async (call, session) =>
    (await call("proposal.submit", { session, actions: [read] })).status === "done",
};

async function round(clients, load, tally) {
  const start = performance.now();
  await Promise.all(
    clients.map(async ({ call }, index) => {
      for (let sent = performance.now(); sent - start < ROUND_MS; sent = performance.now()) {
        if (!(await load(call, `session-${index}`))) throw new Error("the daemon gave an unexpected answer");
        tally.latencies.push(performance.now() - sent);
      }
    }),
  );
  tally.elapsedMs += performance.now() - start;
}

/** The loads take turns, so that a change in the machine's load falls on all alike. */
async function tallyLoads(clients) {
  const fresh = () => ({ latencies: [], elapsedMs: 0 });
  const tallies = Object.entries(LOADS).map(([name, load]) => ({ name, load, ...fresh() }));
  for (const { load } of tallies) await round(clients, load, fresh());
  for (let count = 0; count < ROUNDS; count++) for (const tally of tallies) await round(clients, tally.load, tally);
  return tallies.map(({ name, latencies, elapsedMs }) => ({
    name,
    rate: (1000 * latencies.length) / elapsedMs,
    p99: latencies.sort((a, b) => a - b)[Math.floor(0.99 * latencies.length)],
  }));
}

async function measureStore(store, args) {
  const scratch = makeScratch();
  const daemon = await startDaemon(scratch, args);
  try {
    const clients = await Promise.all(Array.from({ length: CLIENTS }, () => connect(daemon.url, daemon.agentToken)));
    const results = await tallyLoads(clients);
    return results.map(({ name, rate, p99 }) => ({
      name: `${store}, ${CLIENTS} clients: ${name}`,
      value: `${Math.round(rate)} a second (${(rate / results[0].rate).toFixed(2)} of empty), p99 ${p99.toFixed(1)} ms`,
    }));
  } finally {
    await daemon.stop();
    scratch.remove();
  }
}

export async function measure() {
  const onSqlite = await measureStore("SQLite", []);
  const postgres = await startPostgres();
  try {
    return [...onSqlite, ...(await measureStore("PostgreSQL", ["--database", await postgres.createDatabase()]))];
  } finally {
    await postgres.remove();
  }
}
