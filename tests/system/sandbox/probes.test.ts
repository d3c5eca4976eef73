import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { bubblewrapSubject } from "../../../src/sandbox/linux/probe.js";
import { prove } from "../../../src/sandbox/probes.js";
import { sandboxSupport } from "../../../src/sandbox/support.js";
import { makeScratch } from "../../support/scratch.js";

const { stateDir, env, remove } = makeScratch();
mkdirSync(stateDir);
afterAll(remove);

test("the probes hold for many callers at once, and run again after an upgrade", async () => {
  const all = await Promise.all(Array.from({ length: 8 }, () => sandboxSupport(stateDir, env)));
  expect(all).toEqual(Array(8).fill({ available: true }));
  expect(readdirSync(stateDir)).toEqual(["sandbox-works"]);
  const [file, proved] = [`${stateDir}/sandbox-works`, readFileSync(`${stateDir}/sandbox-works`, "utf8")];
  writeFileSync(file, proved.replace(/^\w+/, "older"));
  await sandboxSupport(stateDir, env);
  expect(readFileSync(file, "utf8")).toBe(proved);
});

test.each([
  ["--unshare-net", "loopback-listener"],
  ["--unshare-pid", "other-process"],
])("a bubblewrap that ignores %s fails that probe alone", async (option, probe) => {
  const real = bubblewrapSubject("/bin/bash", "/usr/bin/bwrap", "/usr/bin/nsenter");
  const launcher = (canaries) =>
    real
      .launcher(canaries)
      .replace(option, "--die-with-parent")
      .replace(option === "--unshare-net" ? " -n " : "--proc /proc", " ");
  expect(await prove({ ...real, launcher }, stateDir)).toEqual({ kind: "failed", probes: [probe] });
});
