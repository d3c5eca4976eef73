import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { waitingHook } from "../daemon/askings.js";
import { bash, write } from "../support/daemon.js";
import { armed, button, inboxOpener, overflows, PHONE, region, SMALL_PHONE, show } from "../support/inbox.js";
import { writeFiles } from "../support/scratch.js";

const open = await inboxOpener();

describe("on a phone", () => {
  test("a waiting call is approved, its agent goes on, and after a revoke it asks again", async () => {
    const { scratch, page, cards, submit, submitAndWait } = await open(PHONE);
    const file = join(scratch.home, "plan.txt");
    const agent = submitAndWait(write(file, "first\n"));
    await cards.getByRole("heading", { name: "agent in project" }).waitFor();
    expect(await cards.innerText()).toMatch(/High risk.*write ~\/plan\.txt.*write_file\(~\/plan\.txt\)/s);
    expect(existsSync(file)).toBe(false);

    await button(cards, "Always").tap();
    expect(await agent).toMatchObject({ status: "done" });
    expect(readFileSync(file, "utf8")).toBe("first\n");
    await page.getByText("Nothing is waiting").waitFor();
    expect(await submit(write(file, "second\n"))).toMatchObject({ status: "done" });

    await show(page, "Permissions");
    await button(page.getByRole("listitem").filter({ hasText: "write_file(~/plan.txt)" }), "Revoke").tap();
    await page.getByText("Revoked.").waitFor();
    expect(await submit(write(file, "third\n"))).toMatchObject({ status: "pending" });
    expect(readFileSync(file, "utf8")).toBe("second\n");
  });

  test("a destructive call says what would be lost, and its card stands out", async () => {
    const { page, cards, submit } = await open(SMALL_PHONE);
    await submit(bash("git push origin fix"));
    await submit(bash("git push origin --delete old"));
    await cards.getByText("This deletes a branch or tag from the remote.").waitFor();
    await cards.getByText("Push fix to origin (example.com/dev/project). Nothing is overwritten.").waitFor();
    const borders = await cards.evaluateAll((all) => all.map((card) => getComputedStyle(card).borderTopColor));
    expect(new Set(borders).size).toBe(2);
    expect(await overflows(page)).toBe(false);
  });

  test("markup stays text, and control and bidi characters are spelled out, in every view", async () => {
    const { page, cards, submit } = await open(PHONE);
    const markup = `<img src=x onerror="document.title=1"><script>document.title=1</script>`;
    const shown = `echo '${markup}\\u{202e}\\u{1b}[2K' > ~/out.txt`;
    await submit(bash(`echo '${markup}\u202e\u001b[2K' > ~/out.txt`));

    async function expectOnlyText() {
      await page.getByText(shown).first().waitFor();
      expect(await page.locator("body").locator("img, script").count()).toBe(0);
      expect(await page.locator("body").textContent()).not.toMatch(/[^\P{Cc}\n]|\p{Cf}/u);
      expect(await overflows(page)).toBe(false);
    }
    await expectOnlyText();
    await cards.getByRole("textbox").fill(markup);
    await button(cards, "Reject").tap();
    await cards.waitFor({ state: "detached" });
    await show(page, "Permissions");
    await page.getByText(markup, { exact: true }).waitFor();
    await expectOnlyText();
    await show(page, "History");
    await region(page, "Ledger").getByText("Refused").waitFor();
    await expectOnlyText();
  });

  test("the end of a long or padded command is in sight along with the buttons", async () => {
    const { page, cards, submit } = await open(PHONE);
    await submit(bash(`echo ${"x".repeat(110_000)}${"\n".repeat(500)}echo${" ".repeat(5000)}the-end > ~/out.txt`));
    await button(cards, "Once").evaluate((once) => once.scrollIntoView({ block: "end" }));
    expect(await cards.locator("pre").innerText()).toMatch(
      /x{110000}500 line breaks\necho5,000 spacesthe-end > ~\/out/,
    );
    const endIsOnTop = await cards.locator("pre").evaluate((pre) => {
      const last = [...pre.querySelector("code").getClientRects()].at(-1);
      return pre.contains(document.elementFromPoint(last.right - 2, last.bottom - 2));
    });
    expect(endIsOnTop).toBe(true);
    expect(await overflows(page)).toBe(false);
  });
});

describe("a card", () => {
  test("shows an edit as a diff, and a rejection's note reaches the agent", async () => {
    const { scratch, cards, submitAndWait } = await open();
    const agent = submitAndWait(write(join(scratch.home, ".bashrc"), "alias ll='ls -l'\n"));
    expect(await cards.getByRole("deletion").innerText()).toBe("# start-up");
    expect(await cards.getByRole("insertion").innerText()).toBe("alias ll='ls -l'");
    await cards.getByRole("textbox").fill("Leave my shell alone");
    await button(cards, "Reject").click();
    expect(await agent).toMatchObject({ status: "denied", message: expect.stringContaining("Leave my shell alone") });
  });

  test("folds a long diff, and says how much there is", async () => {
    const { scratch, cards, submit } = await open();
    await submit(write(join(scratch.home, "long.txt"), `${"line\n".repeat(99)}the end\n`));
    await button(cards, "Show all 100 lines").click();
    await cards.getByText("the end").waitFor();
    expect(await cards.getByRole("insertion").count()).toBe(100);
  });

  test("names the files that a discard would lose, and offers no rule that it cannot save", async () => {
    const { cards, submit } = await open();
    await submit(bash("git reset --hard"));
    await armed(button(cards, "Once"));
    expect(await cards.innerText()).toMatch(/needs full-access.*Would be lost\s+src\/app\.ts.*No rule can cover/s);
    expect(await cards.innerText()).not.toContain("Because");
    expect(await button(cards, "Session").isDisabled()).toBe(true);
    expect(await button(cards, "Always").isDisabled()).toBe(true);
  });

  test("holds a whole proposal, which the keyboard alone can approve", async () => {
    const { scratch, page, cards, submitAndWait } = await open();
    const agent = submitAndWait(write(join(scratch.home, "a.txt")), write(join(scratch.home, "b.txt")));
    await cards.getByText("one answer settles these 2 calls").waitFor();
    expect(await cards.count()).toBe(1);
    await armed(button(cards, "Session"));
    for (let tabs = 0; tabs < 7; tabs++) await page.keyboard.press("Tab");
    expect(await page.locator(":focus").innerText()).toBe("Session");
    await page.keyboard.press("Enter");
    expect(await agent).toMatchObject({ status: "done", results: [{}, {}] });
    await cards.waitFor({ state: "detached" });
    await page.locator("h1:focus").waitFor({ state: "attached" });
  });

  test("shows the actions of a proposal that do not ask, and those that are repeated", async () => {
    const { cards, submitAndWait } = await open();
    const agent = submitAndWait(bash("echo first"), bash("touch ~/a.txt"), bash("touch ~/a.txt"));
    await cards.getByText("one answer settles 2 of these 3 calls").waitFor();
    expect(await cards.innerText()).toMatch(/Needs no answer.*echo first.*touch ~\/a\.txt.*same call as in step 2/s);
    await armed(button(cards, "Once"));
    await button(cards, "Once").click();
    expect(await agent).toMatchObject({ status: "done", results: [{}, {}, {}] });
  });

  test("stays put when its agent asks again, and goes when it is answered elsewhere", async () => {
    const { scratch, daemon, page, cards, submit } = await open();
    const ask = (name) => submit(write(join(scratch.home, name)));
    const { offenders } = await ask("a.txt");
    await ask("b.txt");
    await cards.nth(1).waitFor();
    await ask("a.txt");
    await ask("c.txt");
    await cards.nth(2).waitFor();
    expect((await cards.allInnerTexts()).map((text) => /\w\.txt/.exec(text)[0])).toEqual(["a.txt", "b.txt", "c.txt"]);
    await daemon.operator("permission.approve", { fingerprint: offenders[0].fingerprint });
    await cards.filter({ hasText: "a.txt" }).waitFor({ state: "detached" });
    await page.waitForFunction(() => document.title.startsWith("(2)"));
  });
});

test("a card shows a changed setting, an edit in its file, and how many files a reset loses", async () => {
  const { scratch, cards, submit } = await open();
  const many = (text) => Object.fromEntries(Array.from({ length: 261 }, (_, index) => [`many/${index}.txt`, text]));
  writeFiles(scratch.project, many("old\n"));
  scratch.git("add", "many");
  scratch.git("commit", "-qm", "Many");
  writeFiles(scratch.project, many("new\n"));
  writeFiles(scratch.home, { ".bashrc": "export REQUIRE_AUTH=true\nexport DB_PASSWORD=hunter2x\n" });

  await submit(write(join(scratch.home, ".bashrc"), "export REQUIRE_AUTH=false\nexport DB_PASSWORD=hunter3x\n"));
  await cards.getByText("+2 −2").waitFor();
  expect(await cards.getByRole("insertion").allInnerTexts()).toEqual([
    "export REQUIRE_AUTH=false",
    "export DB_PASSWORD=[redacted: a new value]",
  ]);

  await submit(bash("git reset --hard"));
  await cards.getByText("262 files would be lost").waitFor();
  await button(cards, "Show 20 of 262 files").click();
  await cards.getByText("and 242 more").waitFor();

  const tool_input = {
    file_path: join(scratch.home, ".bashrc"),
    old_string: "export",
    new_string: "local",
    replace_all: true,
  };
  const hook = waitingHook(scratch, { tool_name: "Edit", tool_input }, "edits");
  const edit = cards.filter({ hasText: "Replaces the text in 2 places." });
  await edit.locator('ins[data-line="2"]').getByText("local DB_PASSWORD=[redacted]").waitFor();
  await button(edit, "Reject").click();
  expect(await hook.decision).toBe("deny");
});

describe("an answer belongs to one asking", () => {
  test("two proposals are two cards; one that is cancelled or times out says so, and keeps its note", async () => {
    const { scratch, daemon, page, cards, submit } = await open();
    const shared = bash("touch ~/shared.txt");
    await submit(shared, bash("echo one"));
    await submit(shared, bash("echo two"));
    await cards.nth(1).waitFor();
    await button(cards.filter({ hasText: "echo one" }), "Once").click();
    await cards.filter({ hasText: "echo one" }).waitFor({ state: "detached" });
    expect(await submit(shared, bash("echo two"))).toMatchObject({ status: "pending" });
    expect(await page.getByText("No longer waiting").count()).toBe(0);

    const hook = waitingHook(scratch, "hooked.txt", "h");
    const card = cards.filter({ hasText: "hooked.txt" });
    expect(await card.locator(".left").innerText()).toMatch(/^\d min \d+ s left$/);
    await card.getByRole("textbox").fill("half a note");
    await show(page, "History");
    hook.child.kill();
    await show(page, "Waiting");
    await page.getByText("No longer waiting: its call was cancelled.").waitFor();
    expect(await page.getByLabel("Your note was not sent").inputValue()).toBe("half a note");
    const again = waitingHook(scratch, "hooked.txt", "h");
    expect(await card.getByRole("textbox").inputValue()).toBe("half a note");
    again.child.kill();
    await card.waitFor({ state: "detached" });

    // The page is kept from hearing that the card has gone, as on a slow network.
    await page.route("**/rpc", async (route) => {
      if (route.request().postDataJSON().method !== "inbox.cards") return route.continue();
      if (await cards.filter({ hasText: "late.txt" }).count()) return route.abort();
      return route.continue();
    });
    const agent = daemon.agent("proposal.submit", { session: "s", actions: [bash("touch ~/late.txt")], waitMs: 8000 });
    const late = cards.filter({ hasText: "late.txt" });
    await late.waitFor();
    expect(await agent).toMatchObject({ status: "denied" });
    await page.getByText("The daemon did not answer.").waitFor();
    await button(late, "Once").click();
    await page.getByText("That request is no longer waiting: it timed out.").waitFor();
    await page.unroute("**/rpc");
    await daemon.operator("permission.grant", { rule: "read_url(example.com)" });
    await page.getByText("No longer waiting: it timed out.", { exact: true }).waitFor();
    expect(await submit(bash("touch ~/late.txt"))).toMatchObject({ status: "pending" });
  });

  test("when its reply is cut off, the page finds out whether it was applied", async () => {
    const { page, cards, submitAndWait } = await open();
    let arrives = false;
    await page.route("**/rpc", async (route) => {
      if (route.request().postDataJSON().method !== "inbox.answer") return route.continue();
      if (arrives) await route.fetch();
      return route.abort();
    });
    const agent = submitAndWait(bash("touch ~/cut.txt"));
    await button(cards, "Once").click();
    await page.getByText("Your answer was not applied: the request still waits.").waitFor();
    arrives = true;
    await armed(button(cards, "Once"));
    await button(cards, "Once").click();
    await page.getByText(/cut off, but it has already been approved by user:/).waitFor();
    expect(await agent).toMatchObject({ status: "done" });
  });
});

describe("a stray press approves nothing", () => {
  /** The page itself clicks, in the instant of the change, so that a slow machine cannot make the click late. */
  const clickWhenCardsNumber = (page, count, index) =>
    page.evaluate(
      ([count, index]) => {
        new MutationObserver((_, observer) => {
          const cards = document.querySelectorAll("article");
          if (cards.length !== count) return;
          observer.disconnect();
          cards[index].querySelector("footer button").click();
          document.body.dataset.clicked = "yes";
        }).observe(document.body, { childList: true, subtree: true });
      },
      [count, index],
    );

  /** Rejects the only card. Had the stray press approved it, there would be none to reject. */
  async function expectUnapproved({ daemon, cards }) {
    await button(cards, "Reject").click({ timeout: 20_000 });
    await cards.waitFor({ state: "detached" });
    const { rows } = await daemon.operator("history.list", { kind: "answer", decision: "allow" });
    expect(rows).toEqual([]);
  }

  async function withCards(...names) {
    const inbox = await open();
    for (const name of names) await inbox.submit(write(join(inbox.scratch.home, name)));
    for (const name of names) await armed(button(inbox.cards.filter({ hasText: name }), "Once"));
    return inbox;
  }

  test("on a card that has just appeared", async () => {
    const inbox = await withCards();
    await clickWhenCardsNumber(inbox.page, 1, 0);
    await inbox.submit(write(join(inbox.scratch.home, "a.txt")));
    await inbox.page.locator("[data-clicked]").waitFor();
    await expectUnapproved(inbox);
  });

  test("on a card that has just moved into another's place", async () => {
    const inbox = await withCards("a.txt", "b.txt");
    await clickWhenCardsNumber(inbox.page, 1, 0);
    await button(inbox.cards.first(), "Reject").click();
    await inbox.page.locator("[data-clicked]").waitFor();
    await expectUnapproved(inbox);
  });

  test("on a card that slides down as the page gets shorter", async () => {
    const inbox = await withCards("a.txt", "b.txt");
    await inbox.page.setViewportSize({ width: 1200, height: 400 });
    await inbox.page.waitForFunction(() => new Promise(requestAnimationFrame));
    await armed(button(inbox.cards.first(), "Once"));
    await clickWhenCardsNumber(inbox.page, 1, 0);
    await button(inbox.cards.last(), "Reject").click();
    await inbox.page.locator("[data-clicked]").waitFor();
    await expectUnapproved(inbox);
  });

  test.each(["focus", "visibilitychange"])("as the tab comes to the front (%s)", async (type) => {
    const inbox = await withCards("a.txt");
    // A headless tab is always in front, so the browser's event is sent by hand.
    await button(inbox.cards, "Once").evaluate((once, type) => {
      (type === "focus" ? window : document).dispatchEvent(new Event(type, { bubbles: true }));
      once.click();
    }, type);
    await expectUnapproved(inbox);
  });

  test("where it began before the card changed and ended after, or the key is held", async () => {
    const inbox = await withCards("a.txt");
    const { page } = inbox;
    const once = button(inbox.cards, "Once");
    await once.hover();
    await page.mouse.down();
    await page.evaluate(() => dispatchEvent(new Event("focus")));
    await armed(once);
    await page.mouse.up();

    await page.locator("h1").focus();
    await page.keyboard.down("Enter");
    await once.focus();
    await page.keyboard.down("Enter");
    await page.keyboard.up("Enter");
    await expectUnapproved(inbox);
  });
});
