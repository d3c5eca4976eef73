// What containment and its undo point add to a command beside much ignored data, in times `node -e 0`.
import { randomBytes } from "node:crypto";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../tests/support/scratch.js";
import { withRepository } from "./repository.mjs";
import { bareNode, interleave, times } from "./timing.mjs";

const MB = 1_000_000;
const LARGE = Array.from({ length: 10 }, (_, index) => `uploads/${index}.bin`);
const SMALL = Array.from({ length: 1000 }, (_, index) => `uploads/small/${index % 20}/${index}.bin`);

export const measure = () =>
  withRepository(5000, async ({ scratch, wrapped, plain }) => {
    const at = (name) => join(scratch.project, name);
    appendFileSync(at(".gitignore"), "uploads/\n");
    writeFiles(scratch.project, Object.fromEntries(LARGE.map((name) => [name, randomBytes(10 * MB)])));
    writeFiles(scratch.project, Object.fromEntries(SMALL.map((name) => [name, randomBytes(MB / 10)])));
    let edits = 0;
    const edit = () => writeFileSync(at("src/app.ts"), `export const app = ${edits++};\n`);
    const rows = [];
    /** `change` is made before each command, and is not timed. */
    async function row(name, rounds, change) {
      const command = wrapped(rounds);
      const ms = await interleave({ change, command, node: bareNode, plain }, rounds);
      rows.push({
        name: `5,000 files and 200 MB ignored: ${name}`,
        value: times(ms.command - ms.plain, ms.node),
      });
    }
    await row("the very first command (one sample)", { rounds: 1, warmup: 0 }, edit);
    await row("the data unchanged", { rounds: 20, warmup: 5 }, edit);
    await row("10 MB of it appended to", { rounds: 10, warmup: 2 }, () => appendFileSync(at(LARGE[0]), "row"));
    await row("all of it rewritten", { rounds: 5, warmup: 1 }, () => {
      for (const name of LARGE) writeFileSync(at(name), randomBytes(10 * MB));
      for (const name of SMALL) writeFileSync(at(name), randomBytes(MB / 10));
    });
    return rows;
  });
