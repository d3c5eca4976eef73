// Once a repository has a helper, it also takes the points of commands that run outside the sandbox.
import { expect, test } from "vitest";
import { hooked, unseen } from "../hooked.js";

test("a commit and a write are undone, and what the user did since the commit before them is kept", async () => {
  const place = await hooked();
  const log = async () => (await place.byHand("git log --format=%s")).stdout.trim().split("\n");
  await place.bash(unseen("true"));
  await place.bash("git commit -qam first");
  await place.byHand("git commit -q --allow-empty -m mine && git branch kept && git gc -q");
  place.write({ "src/app.ts": "edited\n" });
  await place.bash("git commit -qam second");
  await place.bash("echo replaced > notes/draft.md");
  expect(await log()).toEqual(["second", "mine", "first", "Start"]);

  await place.sallyport(["undo", "2", "--since", "--yes"]);
  expect(place.read("notes/draft.md")).toBe("unsaved work\n");
  expect(await log()).toEqual(["mine", "first", "Start"]);
  expect(place.read("src/app.ts")).toBe("edited\n");
  expect((await place.byHand("git rev-parse kept && git fsck")).status).toBe(0);
});
