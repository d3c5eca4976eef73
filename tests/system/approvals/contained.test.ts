import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash, useGates } from "../../gate/setup.js";
import { CANARY } from "../../support/scratch.js";

const world = useGates();
const code = bash(
  `node -e 'console.log("ran"); fs.writeFileSync("made", ""); console.log(fs.readFileSync(".e" + "nv", "utf8"))'`,
);
const isMade = () => existsSync(join(world.scratch.project, "made"));

test("the Bash tool runs code in the sandbox, with no question", async () => {
  const gate = await world.open({ sandbox: undefined });
  const { output } = await gate.execute(code);
  expect(isMade()).toBe(true);
  expect(JSON.stringify(output)).not.toContain(CANARY);
});

test("a read-only child's code runs, and changes nothing", async () => {
  const gate = await world.open({ sandbox: undefined });
  const { output } = await gate.child({ role: "read-only" }).execute(code);
  expect(output).toMatchObject({ stdout: "ran\n", exitCode: 1 });
  expect(isMade()).toBe(false);
});
