import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { createGate } from "../../dist/index.js";
import { rewritingLedger } from "../../src/store/rewriting.js";
import { openSqlite } from "../../src/store/sqlite.js";
import { bash, rpcClient, startDaemon, write } from "../support/daemon.js";
import { button, inboxOpener, overflows, PATIENT, region, SMALL_PHONE, show } from "../support/inbox.js";
import { writeFiles } from "../support/scratch.js";

const open = await inboxOpener();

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
    await ledger.getByLabel("Show").selectOption("Calls that were denied");
    await ledger.getByText("No entries match.").waitFor();
  });

  test("filters, holds an open row, keeps its filters for Back, and fits a small phone", async () => {
    const { scratch, page, submit } = await open({ ...SMALL_PHONE, timezoneId: "Pacific/Kiritimati" });
    const deep = `${"a-long-folder/".repeat(12)}the-end.txt`;
    for (const owner of ["ann", "bob"]) {
      writeFiles(scratch.root, { [`${owner}/shop/${deep}`]: "" });
      const gate = await createGate({ cwd: join(scratch.root, owner, "shop"), home: scratch.stateDir });
      gate.register({ name: "Read", run: async () => "", tier: "read-only" });
      await gate.execute(read(deep));
      await gate.close();
    }
    for (let count = 0; count < 22; count++) await submit(read("README.md"));
    await show(page, "History");
    const ledger = region(page, "Ledger");
    const rows = ledger.locator("summary");

    const ann = rows.filter({ hasText: "library in ann/shop" });
    await ann.click();
    expect(await ann.getByText("/the-end.txt").evaluate((end) => end.scrollWidth <= end.clientWidth)).toBe(true);
    expect(await overflows(page)).toBe(false);
    for (let count = 0; count < 3; count++) await submit(read("README.md"));
    const reloaded = page.waitForResponse((response) => response.request().postData()?.includes("history.list"));
    await submit(write(join(scratch.home, "news.txt")));
    await reloaded;
    await ledger.getByText(/^Entry \d+$/).waitFor();
    await ann.click();
    await rows.filter({ hasText: "news.txt" }).waitFor();

    const expectRows = (count) => expect.poll(() => rows.count(), PATIENT).toBe(count);
    await ledger.getByLabel("Show").selectOption("Calls that passed");
    await ledger.getByRole("searchbox").fill("library in shop");
    await expectRows(2);
    await ledger.getByLabel("Repository").selectOption({ label: "bob/shop" });
    await expectRows(1);
    await rows.click();
    await ledger.getByRole("link").click();
    await page.getByRole("heading", { name: "library in bob/shop" }).waitFor();
    await page.goBack();
    expect(await ledger.getByRole("searchbox").inputValue()).toBe("library in shop");
    await expectRows(1);

    const dayOf = (time) => new Date(time).toLocaleDateString("sv", { timeZone: "Pacific/Kiritimati" });
    await ledger.getByLabel("To", { exact: true }).fill(dayOf(Date.now() - 2 * 86_400_000));
    await expectRows(0);
    await ledger.getByLabel("To", { exact: true }).fill(dayOf(Date.now()));
    await expectRows(1);
    await ledger.getByLabel("Agent").selectOption("agent");
    await expectRows(0);
  });

  test("links to the entry that breaks the chain, and shows the others", async () => {
    const { scratch, page, submit } = await open();
    await submit(read("README.md"));
    const database = await openSqlite(scratch.stateDir);
    await database.transaction((sql) =>
      rewritingLedger(sql, "sqlite", () => sql.run("UPDATE ledger SET body = 'rubbish' WHERE seq = 2")),
    );
    await database.close();
    await show(page, "History");
    await page.getByRole("link", { name: "Show entry 2" }).click();
    await region(page, "Entry 2").getByText("Entry 2 cannot be read").waitFor();
    await region(page, "Ledger").getByText("README.md").waitFor();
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

  await page.getByLabel("Filter the tools").fill("sh");
  await expect.poll(() => region(page, "Discovered tools").locator("code").first().innerText(), PATIENT).toBe("sh");
});

test("Permissions, on a daemon started in home, speaks of the repository that is chosen", async () => {
  const { scratch, page } = await open(SMALL_PHONE, { cwd: ({ home }) => home });
  const decisionOn = (command) => JSON.parse(scratch.sallyport(["check", "--json", "--", command]).stdout).decision;
  for (const path of ["a", "b"]) scratch.sallyport(["run", "--", `curl https://example.com/${path}`]);
  await show(page, "Permissions");
  await page.getByText("holds for no agent's repository").waitFor();
  expect(await page.getByText("In force").count()).toBe(0);

  await page.getByLabel("Repository").selectOption({ label: "project" });
  await button(region(page, "Suggested rules"), "Allow").click();
  await region(page, "Grants").getByText("read_url(example.com)").waitFor();
  expect(decisionOn("curl https://example.com/c")).toBe("allow");
  await page.getByRole("radio", { name: /^full-access/ }).check();
  await button(page, "Set tier").click();
  await page.getByText("The tier is set to full-access.").waitFor();
  expect(decisionOn("touch ~/made.txt")).toBe("allow");
  expect(await overflows(page)).toBe(false);

  await page.getByLabel("Command to try").fill("touch ~/made.txt");
  await button(page, "Try").click();
  await page.getByText("Would be allowed").waitFor();
  writeFiles(scratch.project, { "sallyport.yaml": "tier: read-only\n" });
  await button(page, "Try").click();
  await page.getByText("Would ask").waitFor();
  await page.reload();
  await page.getByText("Held at read-only by a policy").waitFor();
  expect(await page.getByRole("radio", { name: /^full-access/ }).isDisabled()).toBe(true);

  writeFiles(scratch.project, { "sallyport.yaml": "tier: [\n" });
  await page.reload();
  await page.getByText("refused until its policy is mended").waitFor();
  await region(page, "Grants").getByText("read_url(example.com)").waitFor();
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
    await expect.poll(() => browserTokens(daemon), PATIENT).toEqual([]);

    await paste(daemon.operatorToken);
    const tab = await page.context().newPage();
    await tab.goto(daemon.url);
    await tab.getByText("Nothing is waiting").waitFor();
    await button(page, "Sign out").click();
    await button(tab, "Sign in").waitFor();
    expect(await daemon.operator("ping")).toEqual({ ok: true });
  });

  test("a second link revokes the first token, and signing out holds while the daemon is away", async () => {
    const { scratch, daemon, page } = await open();
    await page.goto((await daemon.operator("auth.link")).url);
    await page.getByText("Signed in as operator").waitFor();
    await expect.poll(() => browserTokens(daemon), PATIENT).toEqual([]);

    const token = await page.evaluate(() => localStorage.getItem("sallyport.token"));
    await daemon.stop();
    await button(page, "Sign out").click();
    await page.getByText("You are signed out here.").waitFor();
    expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(token.slice(-48));
    const again = await startDaemon(scratch, ["--port", daemon.port]);
    onTestFinished(() => again.stop());
    await page.getByText("You are signed out here.").waitFor({ state: "detached" });
    await expect(rpcClient(daemon.url, token)("ping")).rejects.toThrow("revoked");
    await button(page, "Sign in").waitFor();
  });

  test("works for as long as the page is open where site storage is blocked", async () => {
    const { daemon, page } = await open();
    await page.addInitScript(() =>
      Object.defineProperty(window, "localStorage", {
        get() {
          throw new DOMException("Access is denied for this document.", "SecurityError");
        },
      }),
    );
    await page.reload();
    await button(page, "Sign in").waitFor();
    await page.goto((await daemon.operator("auth.link")).url);
    await page.getByText("Nothing is waiting").waitFor();
  });
});
