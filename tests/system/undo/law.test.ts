import { expect, test } from "vitest";
import { checkLaw } from "./law.js";

// SEEDS=2000 FIRST_SEED=50000 runs it at length.
const count = Number(process.env.SEEDS ?? 40);
const first = Number(process.env.FIRST_SEED ?? 1);

test("a generated call either asks, or is undone to the byte", { timeout: count * 20_000 }, async () => {
  const counts = await checkLaw(Array.from({ length: count }, (_, index) => first + index));
  if (process.env.SEEDS) console.log(counts);
  expect(counts.undone).toBeGreaterThan(count / 3);
});
