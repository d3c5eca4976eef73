import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { button, DESKTOP, inboxOpener, region, show } from "../support/inbox.js";
import { makeScratch, writeFiles } from "../support/scratch.js";
import { configure, driveMeanwhile } from "./support/agents.js";

const open = await inboxOpener();

test("the real Claude Code waits on a card, and goes on as it is answered", { timeout: 400_000 }, async () => {
  const scratch = makeScratch();
  onTestFinished(scratch.remove);
  configure(scratch, "claude-code");
  writeFiles(scratch.project, { "auth.js": "// Settings\r\nexport default { required: true };\r\n" });
  writeFiles(scratch.stateDir, { "policy.yaml": "rules: { ask: [write_file(auth.js), write_file(no.txt)] }" });
  expect(scratch.sallyport(["init", "claude-code", "--ask", "inbox"]).status).toBe(0);
  const { page, cards } = await open(DESKTOP, { scratch });

  const file_path = join(scratch.project, "auth.js");
  const run = driveMeanwhile(scratch, "claude-code", [
    { name: "Read", input: { file_path } },
    { name: "Edit", input: { file_path, old_string: "true }", new_string: "false }" } },
    { name: "Bash", input: { command: "touch no.txt" } },
  ]);
  await cards.getByRole("heading", { name: "claude-code in project" }).waitFor({ timeout: 150_000 });
  expect(await cards.locator('ins[data-line="2"]').innerText()).toBe("export default { required: false };");
  await button(cards, "Once").click();
  const second = cards.filter({ hasText: "touch no.txt" });
  await second.getByRole("textbox").fill("Not that file");
  await button(second, "Reject").click();

  expect((await run).results[2]).toContain("Not that file");
  expect(readFileSync(file_path, "utf8")).toBe("// Settings\r\nexport default { required: false };\r\n");
  await show(page, "Sessions");
  await page.getByRole("link", { name: "claude-code in project" }).click();
  await region(page, "Timeline").getByText("Approved once by user:").waitFor();
  await region(page, "Changed files").getByRole("insertion").getByText("required: false").waitFor();
});
