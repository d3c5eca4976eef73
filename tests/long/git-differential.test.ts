import { test } from "vitest";
import { expectNoLoss, STATES } from "../analysis/git-lines.js";

const COUNT = Number(process.env.GIT_LINES ?? 200);
const SEED = Number(process.env.GIT_SEED ?? 2);

test.for(STATES.map((state) => ({ state })))(
  "an allowed line loses no work and prints no denied file, with $state",
  { timeout: COUNT * 5000 },
  ({ state }) => expectNoLoss(COUNT, SEED, state),
);
