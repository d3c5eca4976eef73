import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openSqlite } from "../../src/store/sqlite.js";
import { bash, startDaemon, write } from "../support/daemon.js";
import { button, inboxOpener, PATIENT, show } from "../support/inbox.js";

const open = await inboxOpener();

const region = (page, name) => page.getByRole("region", { name, exact: true });
const read = (file_path) => ({ tool: "Read", input: { file_path } });

describe("History", () => {
  test("counts calls, names what asks, and pages and searches the ledger", async () => {
    const { scratch, page, submit } = await open();
    await submit(write(join(scratch.home, "needle.txt")));
    await submit(write(join(scratch.stateDir, "forbidden.txt")));
    for (let count = 0; count < 30; count++) await submit(read("README.md"));
    await show(page, "History");

    await page.getByText("The chain verifies").waitFor();
    await page.getByRole("img", { name: /^Chart/ }).waitFor();
    expect(await region(page, "Calls").getByRole("definition").allInnerTexts()).toEqual(["30", "0", "1", "1"]);
    expect(await region(page, "Commonest causes of questions").innerText()).toMatch(/1×\s+write ~\/needle\.txt/);
    await button(page, "7 days").click();
    await expect.poll(() => page.locator(".column").count(), PATIENT).toBe(7);

    const ledger = region(page, "Ledger");
    const rows = ledger.locator("summary");
    await rows.nth(24).waitFor();
    expect(await rows.filter({ hasText: "needle" }).count()).toBe(0);
    await button(ledger, "Older").click();
    await rows.filter({ hasText: "needle" }).waitFor();
    expect(await button(ledger, "Older").isDisabled()).toBe(true);

    await ledger.getByRole("searchbox").fill("NEEDLE");
    await expect.poll(() => rows.allInnerTexts(), PATIENT).toEqual([expect.stringMatching(/^Asked.*needle/s)]);
    await rows.click();
    await ledger.getByText("needs full-access").waitFor();
    await ledger.getByRole("combobox").selectOption("Calls that were denied");
    await ledger.getByText("No entries match.").waitFor();
  });

  test("says where the chain is broken", async () => {
    const { scratch, page } = await open();
    await show(page, "History");
    await page.getByText("The chain verifies").waitFor();
    const database = await openSqlite(scratch.stateDir);
    rmSync(database.checkpointFile);
    await database.close();
    await button(page, "Recheck").click();
    expect(await page.getByRole("alert").innerText()).toMatch(/The chain is broken: .* is missing/);
  });
});

test("Permissions tries a command under the tier and the grants as they change", async () => {
  const { scratch, daemon, page } = await open();
  await show(page, "Permissions");
  await page.getByLabel("Command to try").fill("echo one\necho two > ~/tried.txt");
  await button(page, "Try").click();
  await page.getByText("Would ask").waitFor();

  await page.getByRole("radio", { name: /^full-access/ }).check();
  expect(await daemon.operator("permission.list")).toMatchObject({ tier: "workspace-write" });
  await button(page, "Set tier").click();
  await page.getByText("Would be allowed").waitFor();
  await button(page, "Reset").click();
  await page.getByText("Would ask").waitFor();

  await page.getByLabel("Add a rule").fill("write_fiel(~/tried.txt)");
  await button(page, "Grant").click();
  await page.getByRole("status").getByText("write_fiel").waitFor();
  await page.getByLabel("Add a rule").fill("write_file(~/tried.txt)");
  await button(page, "Grant").click();
  await page.getByText("Would be allowed").waitFor();
  expect(await daemon.operator("history.list", { kind: "call" })).toEqual({ rows: [] });
  expect(() => rmSync(join(scratch.home, "tried.txt"))).toThrow("ENOENT");

  await page.getByLabel("Filter the tools").fill("git");
  await region(page, "Discovered tools").getByText("git", { exact: true }).waitFor();
});

describe("the connection", () => {
  test("is shown as lost, and mends itself when the daemon is back", async () => {
    const { scratch, daemon, page, cards, submit } = await open();
    await submit(bash("git reset --hard"));
    await cards.getByRole("textbox").fill("half a note");
    await daemon.stop("SIGKILL");
    await page.getByText("Connection lost").waitFor();
    expect(await button(cards, "Once").isDisabled()).toBe(true);

    const again = await startDaemon(scratch, ["--port", daemon.port]);
    onTestFinished(() => again.stop());
    await again.agent("proposal.submit", { session: "t", actions: [write(join(scratch.home, "later.txt"))] });
    await page.getByText("Connection lost").waitFor({ state: "detached" });
    await cards.filter({ hasText: "later.txt" }).waitFor();
    expect(await cards.first().getByRole("textbox").inputValue()).toBe("half a note");
  });

  test("counts as lost when the daemon falls silent", async () => {
    const { daemon, page } = await open();
    await page.getByText("Live", { exact: true }).waitFor();
    process.kill(daemon.pid, "SIGSTOP");
    try {
      expect(await page.getByRole("alert").innerText()).toContain("Connection lost");
    } finally {
      process.kill(daemon.pid, "SIGCONT");
    }
    await page.getByText("Live", { exact: true }).waitFor();
  });
});

describe("signing in", () => {
  const browserTokens = async ({ operator }) =>
    (await operator("token.list")).filter(({ name }) => name.startsWith("user:"));

  test("outlasts a reload, leaves no secret in the address, and explains its end", async () => {
    const { daemon, page } = await open();
    expect(page.url()).toBe(`${daemon.url}/`);
    await page.reload();
    await page.getByText("Nothing is waiting").waitFor();

    const [{ id }] = await browserTokens(daemon);
    await daemon.operator("token.revoke", { name: id });
    await page.getByText("Your sign-in has expired, or was revoked.").waitFor();
    await page.goto(daemon.signInUrl);
    await page.getByText("This link is used up or too old.").waitFor();
    await page.goto((await daemon.operator("auth.link")).url);
    await page.getByText("Nothing is waiting").waitFor();
  });

  test("takes an operator's token and no agent's; signing out revokes only a token that a link made", async () => {
    const { daemon, page } = await open();
    await button(page, "Sign out").click();
    const paste = async (token) => {
      await page.getByLabel("paste a link or token").fill(token);
      await button(page, "Sign in").click();
    };
    await paste(daemon.agentToken);
    await page.getByText("That is an agent's token").waitFor();
    await paste(` ${daemon.operatorToken} `);
    await button(page, "Sign out").click();
    await button(page, "Sign in").waitFor();
    expect(await browserTokens(daemon)).toEqual([]);
  });
});
