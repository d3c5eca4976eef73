import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { makeScratch, writeFiles } from "../support/scratch.js";

const ROOT = resolve(import.meta.dirname, "../..");
const TSC = join(ROOT, "node_modules/typescript/bin/tsc");

const page = readFileSync(join(ROOT, "docs/library.md"), "utf8");
const examples = [...page.matchAll(/^```ts\n(.*?)^```$/gms)].map(([, code], index) => [`example-${index + 1}`, code]);

const scratch = makeScratch();
const consumer = join(scratch.root, "consumer");
const node = (args, cwd = scratch.project) =>
  spawnSync(process.execPath, args, { cwd, env: scratch.env, encoding: "utf8" });
let compiled: ReturnType<typeof node>;

// The examples are built as a user's project is: against the package's exports, from outside it.
beforeAll(() => {
  if (!existsSync(join(ROOT, "dist/types"))) node([TSC, "-p", "tsconfig.build.json"], ROOT);
  mkdirSync(join(consumer, "node_modules"), { recursive: true });
  symlinkSync(ROOT, join(consumer, "node_modules/sallyport"));
  for (const name of ["ai", "@openai", "@anthropic-ai", "@types"]) {
    symlinkSync(join(ROOT, "node_modules", name), join(consumer, "node_modules", name));
  }
  const compilerOptions = { strict: true, module: "NodeNext", target: "ES2023", types: ["node"], skipLibCheck: true };
  writeFiles(consumer, {
    ...Object.fromEntries(examples.map(([name, code]) => [`${name}.mts`, code])),
    "misuse.mts": `import { createGate } from "sallyport";
      // @ts-expect-error
      await (await createGate()).setTier("root");`,
    "tsconfig.json": JSON.stringify({ compilerOptions }),
  });
  compiled = node([TSC, "-p", consumer]);
}, 600_000);
afterAll(() => scratch.remove());

test("the library's page compiles against the published types", () => {
  expect(examples.length).toBeGreaterThan(5);
  expect(compiled).toMatchObject({ status: 0, stdout: "" });
});

test.each(examples)("%s of the library's page runs", (name) => {
  expect(node([join(consumer, `${name}.mjs`)])).toMatchObject({ status: 0, stderr: "" });
});

test("the example escalates, grants and retries", () => {
  const { stdout } = node([join(ROOT, "examples/escalate.mjs")]);
  expect(stdout.match(/^\d\. \w+/gm)).toEqual(["1. pending", "2. granted", "3. done", "4. done", "5. pending"]);
});
