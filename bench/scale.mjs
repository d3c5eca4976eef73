import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BIN, makeScratch, writeFiles } from "../tests/support/scratch.js";
import { guardedScratch, loadSource, USUAL } from "./fixtures.mjs";
import { interleave, run, times } from "./timing.mjs";

const ENTRIES = Number(process.env.BENCH_ENTRIES ?? 1_000_000);
const RULES = 1000;

const ruleFor = (index) =>
  [
    `command(tool${index} run *)`,
    `read_file(area${index}/**)`,
    `write_file(area${index}/*.md)`,
    `read_url(host${index}.example.com)`,
  ][index % 4];

async function fillLedger(source, scratch, count) {
  const database = await source.openSqlite(scratch.stateDir);
  const [row] = await source.readPage(database, { kind: "call" }, 1, "oldest");
  const { seq, time, prev, hash, attempt, ...draft } = source.entryOf(row);
  for (let left = count - (await source.headOf(database)).seq; left > 0; left -= 10_000) {
    await source.recording(database, async (_sql, append) => {
      for (let index = 0; index < Math.min(left, 10_000); index++) await append(draft);
    });
  }
  await database.run("PRAGMA wal_checkpoint(TRUNCATE)");
  await database.close();
}

async function fillRules(source, scratch) {
  const rules = Array.from({ length: RULES }, (_, index) => ruleFor(index));
  const third = (part) => rules.filter((_, index) => index % 3 === part);
  writeFiles(scratch.stateDir, {
    "policy.yaml": JSON.stringify({ rules: { allow: third(0), ask: third(1), deny: third(2) } }),
  });
  const database = await source.openSqlite(scratch.stateDir);
  const operator = new source.Operator(database, "bench");
  for (let index = 0; index < RULES; index++)
    await operator.grant(ruleFor(RULES + index), { repository: scratch.project });
  await database.close();
}

/** Runs a command to /dev/null, and reports its time and its peak memory. */
function streamed(scratch, args) {
  const report = `data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))`;
  const start = performance.now();
  const { stderr } = run(process.execPath, ["--import", report, BIN, ...args], {
    cwd: scratch.project,
    env: scratch.env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  return {
    seconds: (performance.now() - start) / 1000,
    megabytes: Math.round(Number(/peak (\d+)/.exec(stderr)[1]) / 1024),
  };
}

async function fullStore() {
  const [empty, full] = [guardedScratch(), guardedScratch()];
  try {
    const source = await loadSource(full, ["store/sqlite", "ledger/ledger", "ledger/query", "gate/operator"]);
    full.cold();
    await fillRules(source, full);
    writeFiles(full.root, { "new.yaml": "tier: read-only\n" });
    const jobs = {
      "log verify": ["log", "verify"],
      "log --json": ["log", "--json"],
      replay: ["replay", "--policy", join(full.root, "new.yaml")],
    };
    await fillLedger(source, full, ENTRIES / 10);
    const tenth = Object.values(jobs).map((args) => streamed(full, args));
    await fillLedger(source, full, ENTRIES);
    const whole = Object.values(jobs).map((args) => streamed(full, args));

    const ratios = async (name, hook, rounds) => {
      const rows = [];
      for (const [what, command] of [
        ["an everyday line", USUAL],
        ["npm test", "npm test"],
      ]) {
        const ms = await interleave({ empty: () => empty[hook](command), full: () => full[hook](command) }, { rounds });
        rows.push({
          name: `${name}, full store over empty: ${what}`,
          value: times(ms.full, ms.empty),
          target: "at most 1.20x",
        });
      }
      return rows;
    };
    const cold = await ratios("Cold hook", "cold", 40);
    await Promise.all([empty.warm(), full.warm()]);
    return [
      {
        name: "A full store",
        value: `${ENTRIES.toLocaleString("en")} entries, ${RULES.toLocaleString("en")} rules, as many grants`,
      },
      ...(await ratios("Installed hook", "installed", 200)),
      ...cold,
      ...Object.keys(jobs).map((name, index) => ({
        name: `${name}: peak memory at a tenth, and at all (${whole[index].seconds.toFixed(0)} s)`,
        value: `${tenth[index].megabytes}, ${whole[index].megabytes} MB`,
        target: "flat",
      })),
    ];
  } finally {
    empty.remove();
    full.remove();
  }
}

const judging = (scratch, command, count) => () =>
  run(process.execPath, [BIN, "check", "--batch", "--sandbox", "on"], {
    cwd: scratch.project,
    env: scratch.env,
    // A batch judges equal lines only once.
    input: Array.from({ length: count }, (_, index) => JSON.stringify({ command: `${command} # ${index}` })).join("\n"),
  });

function repositoryOf(files) {
  const scratch = makeScratch();
  for (let index = 0; index < files; index++) {
    const directory = join(scratch.project, "lib", String(Math.floor(index / 100)));
    if (index % 100 === 0) mkdirSync(directory, { recursive: true });
    writeFileSync(join(directory, `${index}.ts`), "");
  }
  scratch.git("add", "lib");
  scratch.git("-c", "gc.auto=0", "commit", "-qm", "Grow");
  return scratch;
}

async function growth() {
  const [small, large] = [repositoryOf(10_000), repositoryOf(100_000)];
  try {
    const line = (count) => Array.from({ length: count }, (_, index) => `${USUAL} > out${index}`).join("\n");
    const few = { rounds: 3, warmup: 0 };
    const size = await interleave(
      {
        one: judging(small, line(1), 500),
        ten: judging(small, line(10), 500),
        hundred: judging(small, line(100), 500),
      },
      few,
    );
    const rows = [
      { name: "A command 10 times the usual size", value: times(size.ten, size.one), target: "at most 10x" },
      { name: "A command 100 times the usual size", value: times(size.hundred, size.one), target: "at most 100x" },
    ];
    for (const command of [USUAL, "grep -rn TODO .", "rm -rf lib"]) {
      const ms = await interleave({ small: judging(small, command, 3), large: judging(large, command, 3) }, few);
      rows.push({
        name: `100,000 files over 10,000: ${command.slice(0, 38)}`,
        value: times(ms.large, ms.small),
        target: "at most 10x",
      });
    }
    return rows;
  } finally {
    small.remove();
    large.remove();
  }
}

export const measure = async () => [...(await fullStore()), ...(await growth())];
