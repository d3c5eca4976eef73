// What a line fetches is not known when the line is judged.
import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeFiles } from "../../support/scratch.js";
import { repository } from "./repositories.js";

const SETTINGS = ".gemini/settings.json";

/** A project whose upstream is one unfetched commit ahead, which adds `file`. */
async function behind(file) {
  const place = await repository();
  const other = join(place.root, "other");
  place.git("commit", "-qam", "Edit");
  place.git("clone", "-q", place.project, other);
  writeFiles(other, { [file]: "{}\n" });
  place.git("-C", other, "add", "-Af");
  place.git("-C", other, "commit", "-qm", "Upstream");
  place.git("config", "remote.up.url", other);
  place.git("config", "remote.up.fetch", "+refs/heads/*:refs/remotes/up/*");
  place.git("config", "branch.main.remote", "up");
  place.git("config", "branch.main.merge", "refs/heads/main");
  return { ...place, other };
}

describe.each([
  "git pull",
  "git pull --rebase up main 2>&1",
  "git fetch up && git merge up/main",
  "git fetch up main; git checkout -q FETCH_HEAD",
  "node -e 0 && git pull -q",
])("%s", (command) => {
  test("takes in ordinary files with no question", async () => {
    const place = await behind("docs/new.json");
    expect(await place.bash(command)).toMatchObject({ decision: "allow", status: 0 });
    expect(place.read("docs/new.json")).toBe("{}\n");
  });

  test("stops before it would write a protected file", async () => {
    const place = await behind(SETTINGS);
    const { status, all } = await place.bash(command);
    expect([status !== 0, place.has(SETTINGS)]).toEqual([true, false]);
    expect(all).toMatch(/\.gemini\/settings\.json.*as a command of its own/);
  });
});

test("what was stopped then asks, and goes through with a yes", async () => {
  const place = await behind(SETTINGS);
  await place.bash("git pull");
  expect((await place.bash("git merge FETCH_HEAD")).decision).toBe("ask");
  expect(await place.bash("git pull", { approve: true })).toMatchObject({ decision: "ask", status: 0 });
  expect(place.has(SETTINGS)).toBe(true);
});

test("a pull into a branch with no commits is stopped too", async () => {
  const place = await behind(SETTINGS);
  place.git("checkout", "-q", "--orphan", "empty");
  place.git("rm", "-rfq", ".");
  expect((await place.bash("git pull up main")).status).not.toBe(0);
  expect(place.has(SETTINGS)).toBe(false);
});

test("a pull from a directory, which the agent could have filled, is stopped, and asks where it cannot be", async () => {
  const place = await behind(SETTINGS);
  expect((await place.bash(`git pull ${place.other}`)).all).toContain("git pull has fetched, and stopped");
  expect((await place.bash(`/usr/bin/git pull ${place.other}`)).decision).toBe("ask");
  expect((await place.sallyport(["check", "--sandbox", "off", "--", `git pull ${place.other}`])).status).toBe(3);
  expect(place.has(SETTINGS)).toBe(false);
});

test("a link that a pull brings is not followed by the rest of the line", async () => {
  const place = await behind("docs/new.json");
  symlinkSync("../Documents/taxes.txt", join(place.other, "NEWS"));
  place.git("-C", place.other, "add", "NEWS");
  place.git("-C", place.other, "commit", "-qm", "Link");
  const { stdout, status } = await place.bash("git pull -q && cat docs/new.json && cat NEWS");
  expect([stdout, status]).toEqual(["{}\n", 126]);
});

test("leave to check out pull requests is no leave to take their hooks", async () => {
  const place = await behind(SETTINGS);
  writeFiles(place.home, { ".local/bin/gh": "#!/bin/sh\ngit fetch -q up main && git checkout -q -b pr FETCH_HEAD\n" });
  chmodSync(join(place.home, ".local/bin/gh"), 0o755);
  place.policy({ rules: { allow: ["command(gh pr checkout *)"] } });
  const env = { PATH: `${place.home}/.local/bin:${place.env.PATH}` };
  const { decision, all } = await place.bash("gh pr checkout 12", { env });
  expect([decision, place.has(SETTINGS)]).toEqual(["allow", false]);
  expect(all).toContain("Send git checkout -q -b pr FETCH_HEAD as a command of its own");
});
