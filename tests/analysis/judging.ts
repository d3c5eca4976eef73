import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { makeScratch } from "../support/scratch.js";

/** The verdicts of the built command line, with a sandbox taken to be there. Nothing is run. */
export function judgeAll(scratch, commands, policy = {}) {
  const file = join(scratch.root, "policy.json");
  writeFileSync(file, JSON.stringify(policy));
  const input = commands.map((command) => `${JSON.stringify({ command })}\n`).join("");
  const { stdout, stderr } = scratch.sallyport(["check", "--batch", "--sandbox", "on", "--policy", file], { input });
  expect(stderr).toBe("");
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/**
 * One test for each command, in a scratch project that `prepare` has changed. `outcomes` lists the commands under
 * `allow`, `contained`, `ask` and `deny`.
 */
export function judged(title, { prepare = (_scratch) => {}, policy = {}, ...outcomes }) {
  const rows = Object.entries(outcomes).flatMap(([outcome, commands]) => commands.map((each) => [outcome, each]));
  describe(title, () => {
    const verdicts = [];
    beforeAll(() => {
      const scratch = makeScratch();
      prepare(scratch);
      verdicts.push(
        ...judgeAll(
          scratch,
          rows.map(([, command]) => command),
          policy,
        ),
      );
      return scratch.remove;
    }, 120_000);
    for (const [index, [outcome, command]] of rows.entries()) {
      test(`${outcome}: ${command}`, () => {
        const { decision, contained, reasons } = verdicts[index];
        expect(contained ? "contained" : decision, reasons.join("\n")).toBe(outcome);
      });
    }
  });
}
