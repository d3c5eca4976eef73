import { spawnSync } from "node:child_process";

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Runs a program to its end, and throws unless it exits as expected. */
export function run(program, args, { expect = 0, ...options } = {}) {
  const result = spawnSync(program, args, { encoding: "utf8", maxBuffer: 2 ** 30, ...options });
  if (result.status !== expect)
    throw new Error(`${program} ${args.join(" ")} exited ${result.status}: ${result.stderr}`);
  return result;
}

/** The yardstick. Its environment is bare, since NODE_EXTRA_CA_CERTS alone can triple its time. */
export const bareNode = () => run(process.execPath, ["-e", "0"], { env: { PATH: process.env.PATH } });

/**
 * Times each task in turn, round after round, so that a change in the machine's load falls on all alike.
 * Returns each one's median in milliseconds, under its name.
 */
export async function interleave(tasks, { rounds = 40, warmup = 6 } = {}) {
  const times = Object.fromEntries(Object.keys(tasks).map((name) => [name, []]));
  for (let round = -warmup; round < rounds; round++) {
    for (const [name, task] of Object.entries(tasks)) {
      const start = performance.now();
      await task();
      if (round >= 0) times[name].push(performance.now() - start);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

export const times = (value, yardstick) => `${(value / yardstick).toFixed(2)}x`;
