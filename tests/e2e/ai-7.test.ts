import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { makeScratch, writeFiles } from "../support/scratch.js";
import { NODE } from "./support/agents.js";

const here = (path) => resolve(import.meta.dirname, path);

test.each([
  ["with no toolApproval, a yes runs the call once", ["none"], [0, 1, 1]],
  ["so does a yes to the caller's own request", ["user-approval"], [0, 1, 1]],
  ["an automatic approval does not run it", ["approved"], [0]],
  ["gateApproval puts it to a person instead", ["approved", "wrapped"], [0, 1, 1]],
  ["and keeps the caller's denial", ["denied", "wrapped"], [0]],
])("%s", (_name, args, counts) => {
  const { root, project, env, remove } = makeScratch();
  onTestFinished(remove);
  // The built package, where `ai` is release 7 and its other dependencies are found above.
  const app = join(root, "app");
  writeFiles(app, { "package.json": '{"type": "module"}' });
  mkdirSync(join(app, "node_modules"));
  symlinkSync(here("../../node_modules"), join(root, "node_modules"));
  symlinkSync(here("node_modules/ai"), join(app, "node_modules/ai"));
  cpSync(here("../../dist"), join(app, "dist"), { recursive: true });
  cpSync(here("support/ai-7-app.mjs"), join(app, "app.mjs"));
  const { stdout, stderr } = spawnSync(NODE, [join(app, "app.mjs"), ...args], { cwd: project, env, encoding: "utf8" });
  expect(stdout.trim(), stderr).toBe(JSON.stringify(counts));
});
