import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { button, inboxOpener, overflows, PATIENT, region, SMALL_PHONE, show } from "../support/inbox.js";
import { readLedger } from "../support/ledger.js";
import { CANARY, writeFiles } from "../support/scratch.js";
import { hooked } from "./hooked.js";

const open = await inboxOpener();

test("a session shows its calls, files and servers, and is undone as the preview showed", async () => {
  const agent = await hooked();
  const { daemon, page } = await open(SMALL_PHONE, { scratch: agent });
  const textOf = (name) => existsSync(join(agent.project, name)) && readFileSync(join(agent.project, name), "utf8");
  const serve = (name) => `node -e 'require("http").createServer().listen(0) // ${name}' >/dev/null 2>&1 &`;
  await agent.writeTool("docs/guide.md", "# Guide\nMore\n");
  await agent.bash(`node -e 'fs.writeFileSync("one.txt", "1"); fs.writeFileSync("two.txt", "2")'`);
  await agent.bash("rm README.md");
  await agent.bash(`node -e 'fs.readFileSync(os.homedir() + "/Documents/taxes.txt")'`);
  await agent.bash("echo other > other.txt", { session: "session-2" });
  await agent.bash(serve("theirs"), { session: "session-2" });
  await agent.bash(serve("ours"));

  await show(page, "Sessions");
  await page.getByRole("listitem").filter({ hasText: "session-1" }).getByRole("link").click();
  await page.getByRole("heading", { name: "claude-code in project" }).waitFor();
  const [timeline, files, running] = ["Timeline", "Changed files", "Still running"].map((name) => region(page, name));
  const step = (text) => timeline.locator(".entries > li").filter({ hasText: text });
  expect(await step("readFileSync").innerText()).toMatch(/Exit 1.*withheld ~\/Documents.*read_file\(~\/Documents/s);
  await files.getByRole("insertion").getByText("More").waitFor();
  expect(await files.getByRole("deletion").allInnerTexts()).toEqual(["# Project"]);
  expect(await page.locator("main").innerText()).not.toMatch(new RegExp(`other\\.txt|theirs|${CANARY}`));
  expect(await overflows(page)).toBe(false);

  await button(running, "Stop").click();
  await running.waitFor({ state: "detached" });
  expect((await agent.sallyport(["servers"])).stdout.match(/ours|theirs/g)).toEqual(["theirs"]);

  const dialog = page.getByRole("dialog");
  async function undo(shown) {
    await expect
      .poll(() => dialog.getByRole("listitem").allInnerTexts(), PATIENT)
      .toEqual(shown.map((line) => expect.stringMatching(line)));
    await button(dialog, "Undo").click();
  }
  await button(step("rm README.md"), "Undo this command…").click();
  await undo([/Restore\s+README\.md/]);
  await files.getByText("Undone").waitFor();
  expect([textOf("README.md"), textOf("one.txt")]).toEqual(["# Project\n", "1"]);

  await button(files, "Undo one.txt").click();
  await undo([/Remove\s+one\.txt/]);
  await dialog.waitFor({ state: "detached" });
  expect([textOf("one.txt"), textOf("two.txt")]).toEqual([false, "2"]);

  await button(files, "Undo the session…").click();
  await dialog.getByText("two.txt").waitFor();
  writeFiles(agent.project, { "two.txt": "a person's edit" });
  await button(dialog, "Undo").click();
  await button(dialog, "Preview again").click();
  expect(textOf("docs/guide.md")).toBe("# Guide\nMore\n");
  await undo([/Stays\s+two\.txt/, /Revert\s+docs\/guide\.md/]);
  await dialog.getByText("Some of it could not be undone").waitFor();
  expect(["docs/guide.md", "two.txt", "other.txt"].map(textOf)).toEqual(["# Guide\n", "a person's edit", "other\n"]);
  expect(readLedger(agent.stateDir).filter(({ kind }) => kind === "undo")).toMatchObject(
    Array(3).fill({ by: expect.stringMatching(/^user:/), session: "session-1", detail: { files: 1 } }),
  );

  await button(dialog, "Close").click();
  await step("readFileSync").getByRole("link", { name: "Grant…" }).click();
  expect(await page.getByLabel("Add a rule").inputValue()).toMatch(/^read_file\(~\/Documents/);
  for (const method of ["undo.preview", "undo.apply", "server.stop", "session.changes"])
    await expect(daemon.agent(method, {})).rejects.toThrow("operator's token");
});
