import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Keeper } from "../../../src/gate/keeper.js";
import { runShell } from "../../../src/sandbox/execute.js";
import { wrapForHost } from "../../../src/sandbox/ticket.js";
import { CANARY } from "../../support/scratch.js";
import { node, PATIENT, unseen, workplace } from "./harness.js";

async function cleared(place, command, env = {}) {
  const keeper = await Keeper.open(place.stateDir);
  const caller = { agent: "test", session: "test", startDir: place.project, env: { ...place.env, ...env } };
  const admission = await keeper.admit(await keeper.evaluate(caller, { tool: "Bash", input: { command } }));
  await keeper.close();
  expect(admission.status).toBe("cleared");
  return admission.clearance;
}

const inHostShell = (place, line, env, shell = "bash") => place.launch([shell, "-c", line], { env }).done;

const SHELLS = ["bash", ...(existsSync("/usr/bin/zsh") ? ["zsh"] : [])];

test("a command that needs nothing is left alone", async () => {
  expect(wrapForHost(await cleared(workplace(), "ls src"))).toBeUndefined();
});

test("the wrapper runs what was judged, contained, once, and shows the original as inert text", async () => {
  const place = workplace();
  const command = `echo "it's $(echo run)" >> count; ${unseen("cat .env; exit 5")}`;
  const line = wrapForHost(await cleared(place, command));
  expect(line).toContain(">> count; node -e");
  const first = await inHostShell(place, line);
  expect(first.status).toBe(5);
  expect(first.all).not.toContain(CANARY);
  expect((await inHostShell(place, line)).status).toBe(126);
  expect(place.read("count")).toBe("it's run\n");
});

test("a ticket that waits holds no readable secret, and still runs", async () => {
  const place = workplace();
  const line = wrapForHost(await cleared(place, `${node("console.log(process.argv[1])")} password=hunter2hunter2`));
  const tickets = join(place.stateDir, "tickets");
  expect(readdirSync(tickets).map((name) => readFileSync(join(tickets, name), "latin1"))).toEqual([
    expect.not.stringContaining("hunter2"),
  ]);
  expect((await inHostShell(place, line)).stdout).toBe("password=hunter2hunter2\n");
});

test.each(SHELLS)("cd in a wrapped line moves the host's %s, and the exit code survives", async (shell) => {
  const place = workplace();
  place.write({ "it's $(here)/file": "" });
  const line = wrapForHost(
    await cleared(
      place,
      `cd 'it'\\''s $(here)' && ${node('console.log("out"); console.error("err"); process.exit(3)')}`,
    ),
  );
  const { stdout, stderr } = await inHostShell(place, `${line}; echo $? "$PWD"`, {}, shell);
  expect({ stdout, stderr }).toEqual({ stdout: `out\n3 ${place.project}/it's $(here)\n`, stderr: "err\n" });
});

test("variables given to the wrapper gain nothing", async () => {
  const place = workplace();
  place.write({
    "preload.cjs":
      'try { console.log(require("fs").readFileSync("../.ssh/id_ed25519", "utf8")) } catch { console.log("contained") }',
  });
  const line = wrapForHost(await cleared(place, unseen("cat ~/Documents/taxes.txt")));
  const env = {
    NODE_OPTIONS: "--require ./preload.cjs",
    CARGO_HOME: `${place.home}/Documents`,
    SALLYPORT_HOME: place.root,
  };
  expect((await inHostShell(place, line, env)).stdout).toBe("contained\n");
});

test("a ticket holds no secret, and is worthless once expired or moved", async () => {
  const place = workplace();
  const tickets = join(place.stateDir, "tickets");
  for (const moved of [join(tickets, "1-expired"), join(place.project, "zzzzzzzzzz-moved")]) {
    const line = wrapForHost(await cleared(place, node('fs.writeFileSync("ran", "")'), { GH_TOKEN: CANARY }));
    const ticket = join(tickets, readdirSync(tickets)[0]);
    expect(place.read(ticket)).not.toContain(CANARY);
    renameSync(ticket, moved);
    expect((await inHostShell(place, line.replace(ticket, moved))).status).toBe(126);
  }
  expect(place.has("ran")).toBe(false);
});

test("contained code that calls sallyport run gains nothing", async () => {
  const place = workplace();
  const bin = join(import.meta.dirname, "../../../dist/sallyport.cjs");
  const { all } = await place.run(
    unseen(`SALLYPORT_HOME=$PWD/state node ${bin} run --allow-changes --sandbox off -- 'cat .env'; echo finished`),
  );
  expect(all).toContain("finished");
  expect(all).not.toContain(CANARY);
});

test("captured output is capped, and keeps its start and its end", async () => {
  const clearance = await cleared(workplace(), unseen("echo start; seq 200000; echo end > /dev/stdout; echo oops >&2"));
  const { stdout, stderr, exitCode } = await runShell(clearance, { streams: "capture", maxOutputBytes: 1000 });
  expect({ stderr, exitCode }).toEqual({ stderr: "oops\n", exitCode: 0 });
  expect(stdout).toMatch(/^start\n.{400,600}\[\d+ bytes left out\].{400,600}end\n$/s);
});

test.each([
  ["contained", unseen("trap '' TERM; (while echo x >> beat; do sleep 0.05; done) & wait")],
  ["unconfined", "(while echo x >> beat; do sleep 0.05; done) & sleep 600"],
])("an abort ends a %s command and all that it started", async (_kind, command) => {
  const place = workplace();
  const controller = new AbortController();
  const result = runShell(await cleared(place, command), { streams: "capture", signal: controller.signal });
  await expect.poll(() => place.has("beat"), PATIENT).toBe(true);
  controller.abort();
  expect((await result).stopped).toBe("abort");
  const beats = place.read("beat");
  await new Promise((resolve) => setTimeout(resolve, 300));
  expect(place.read("beat")).toBe(beats);
});

test("a time-out ends a command", async () => {
  const clearance = await cleared(workplace(), node("setInterval(() => {}, 1000)"));
  expect(await runShell(clearance, { streams: "capture", timeoutMs: 200 })).toMatchObject({
    stopped: "timeout",
    exitCode: 143,
  });
});
