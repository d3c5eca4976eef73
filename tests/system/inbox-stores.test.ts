import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { write } from "../support/daemon.js";
import { button, DESKTOP, inboxOpener, PATIENT, region, show } from "../support/inbox.js";
import { startPostgres } from "../support/postgres.js";
import { makeScratch } from "../support/scratch.js";

const open = await inboxOpener();
const postgres = await startPostgres();
afterAll(postgres.remove);

const SETTINGS = {
  "on PostgreSQL": async () => ["--database", await postgres.createDatabase()],
  "behind TLS": ({ root }) => {
    const [cert, key] = [join(root, "cert.pem"), join(root, "key.pem")];
    const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(" ");
    execFileSync("openssl", [...request, "-out", cert, "-keyout", key], { stdio: "pipe" });
    return ["--tls-cert", cert, "--tls-key", key];
  },
};

test.each(Object.keys(SETTINGS))("answering, History and signing out work %s", async (setting) => {
  const scratch = makeScratch();
  onTestFinished(scratch.remove);
  const args = await SETTINGS[setting](scratch);
  const { daemon, page, cards } = await open({ ...DESKTOP, ignoreHTTPSErrors: true }, { scratch, args });
  // Through the browser's client, which takes the test's own certificate.
  async function call(token, method, params) {
    const request = { headers: { authorization: `Bearer ${token}` }, data: { jsonrpc: "2.0", id: 1, method, params } };
    return (await (await page.request.post(`${daemon.url}/rpc`, request)).json()).result;
  }
  const submit = (name, waitMs = 100_000) =>
    call(daemon.agentToken, "proposal.submit", { session: "s", actions: [write(join(scratch.home, name))], waitMs });

  for (const [name, answer, status] of [
    ["Überblick.txt", "Always", "done"],
    ["no.txt", "Reject", "denied"],
  ]) {
    const agent = submit(name);
    await button(cards.filter({ hasText: name }), answer).click();
    expect(await agent).toMatchObject({ status });
    expect(existsSync(join(scratch.home, name))).toBe(status === "done");
  }
  await submit("late.txt", 50);

  await show(page, "History");
  await page.getByText("The chain verifies").waitFor();
  await expect
    .poll(() => region(page, "Calls").getByRole("definition").allInnerTexts(), PATIENT)
    .toEqual(["0", "0", "1", "2"]);
  const ledger = region(page, "Ledger");
  await ledger.getByRole("searchbox").fill("asked überblick");
  await expect
    .poll(() => ledger.locator("summary").allInnerTexts(), PATIENT)
    .toEqual([expect.stringContaining("Approved for always by user:")]);

  await button(page, "Sign out").click();
  const names = async () => (await call(daemon.operatorToken, "token.list")).map(({ name }) => name).sort();
  await expect.poll(names, PATIENT).toEqual(["agent", "operator"]);
});
