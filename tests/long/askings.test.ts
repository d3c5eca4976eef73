import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { askingsContract, waitingHook } from "../daemon/askings.js";
import { readLedger } from "../support/ledger.js";
import { BIN, makeScratch } from "../support/scratch.js";

const soon = { timeout: 60_000, interval: 50 };
const CLIENT = ["bash", "-p", join(dirname(BIN), "hook-client.sh")];

askingsContract({ createUrl: () => undefined });

async function startResident(scratch) {
  const file = join(scratch.stateDir, "resident");
  // The first call creates the store, and the second starts the process.
  for (const launcher of [[], CLIENT]) await waitingHook(scratch, "project/first.txt", "first", launcher).decision;
  await vi.waitUntil(() => existsSync(file), soon);
  const pid = Number(readFileSync(file, "utf8").split("\n")[1]);
  onTestFinished(() => void process.kill(pid));
}

test.each([
  ["SIGTERM", "the hook", []],
  ["SIGKILL", "the hook", []],
  ["SIGKILL", "the shell that started the hook", ["sh", "-c", '"$@"; exit', "sh"]],
  ["SIGKILL", "the resident process's client", CLIENT],
])("after %s to %s its request is gone, and nothing is allowed", async (signal, _whom, launcher) => {
  const scratch = makeScratch();
  onTestFinished(scratch.remove);
  if (launcher === CLIENT) await startResident(scratch);
  const pending = () => scratch.sallyport(["pending", "--json"]).stdout;
  const { child, decision } = waitingHook(scratch, "cancelled.txt", "one", launcher);
  const { fingerprint, asking } = JSON.parse(await vi.waitUntil(pending, soon));

  child.kill(signal);
  await decision;
  await expect.poll(pending, soon).toBe("");
  expect(scratch.sallyport(["approve", fingerprint]).status).toBe(1);
  expect(scratch.sallyport(["approve", asking]).stderr).toContain("its call was cancelled");
  const allowed = readLedger(scratch.stateDir).filter((entry) => entry.decision === "allow");
  expect(allowed.map((entry) => entry.fingerprint)).not.toContain(fingerprint);
});
