import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { shellQuote } from "../../src/model/text.js";
import { startDaemon } from "../support/daemon.js";
import { BIN, makeScratch } from "../support/scratch.js";

const page = readFileSync(join(import.meta.dirname, "../../docs/daemon.md"), "utf8");

test("the curl examples in the manual work as they are written", async () => {
  const scratch = makeScratch();
  const daemon = await startDaemon(scratch);
  onTestFinished(() => daemon.stop().then(scratch.remove));
  const blocks = [...page.matchAll(/```sh\n(.*?)```/gs)]
    .map(([, code]) => code)
    .filter((code) => code.includes("curl"));
  const script = [
    `sallyport() { ${shellQuote(process.execPath)} ${shellQuote(BIN)} "$@"; }`,
    ...blocks.map((code) => code.replace(/^URL=.*/, `URL=${daemon.url}`)),
  ];
  const output = execFileSync("bash", ["-ec", script.join("\n")], { env: scratch.env, encoding: "utf8" });

  expect(output).not.toContain('"error"');
  expect(output).toMatch(
    /"decision":"allow".*"status":"pending".*"status":"done".*"revoked":\[\{.*sallyport_proposals_total/s,
  );
  expect(existsSync(join(scratch.home, "hello"))).toBe(true);
});
