// Escalate, grant, retry. Run it with `node examples/escalate.mjs`. It touches only a temporary directory.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createGate } from "sallyport";

const cwd = mkdtempSync(join(tmpdir(), "sallyport-example-"));
const home = `${cwd}-state`;
const gate = await createGate({ cwd, home, approver: "queue" });

gate.register({
  name: "publish",
  effects: ({ host }) => [{ kind: "send", host }],
  run: ({ page, host }) => `pretended to publish ${page} to ${host}`,
});
const publish = (page, host) => ({ tool: "publish", input: { page, host } });

// Sending to a host is above the default tier, so the call waits for a person.
const held = await gate.execute(publish("index.html", "example.com"));
console.log(`1. ${held.status}: ${held.message}`);

// The person's part. `sallyport approve FINGERPRINT --scope session` does the same from a terminal.
await gate.approve(held.request.fingerprint, { scope: "session" });
console.log(`2. granted: ${held.request.rules.join(", ")}`);

const retried = await gate.execute(held.request.call);
console.log(`3. ${retried.status}: ${retried.output}`);

// The grant is for that host: another page passes, and another host asks.
console.log(`4. ${(await gate.execute(publish("about.html", "example.com"))).status}: another page`);
console.log(`5. ${(await gate.execute(publish("index.html", "example.org"))).status}: another host`);

await gate.close();
for (const directory of [cwd, home]) rmSync(directory, { recursive: true });
