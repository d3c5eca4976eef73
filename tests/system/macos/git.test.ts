// tests/system/sandbox/git-tools.test.ts runs on this copy too: lint-staged, pre-commit, Git LFS and signing.
import { expect, test } from "vitest";
import { CANARY } from "../../support/scratch.js";
import { USERS, unseen } from "../hooked.js";
import { HARM, repository } from "../sandbox/repositories.js";

const WORKED = { decision: "allow", status: 0 };

async function withCode(script = HARM) {
  const place = await repository(USERS[0]);
  place.executable("code", `${script}\ntrue`);
  return place;
}

test("hooks run contained, and can stop a commit, stage a file and replace the message", async () => {
  const place = await withCode();
  place.hook("pre-commit", '[ -z "$STOP" ] || exit 1\n./code; cat ~/.ssh/id_ed25519; echo x > made; git add made');
  place.hook("commit-msg", 'sed -i s/New/Edited/ "$1"');
  expect(await place.bash("STOP=1 git commit -qam New")).toMatchObject({ decision: "allow", status: 1 });
  expect(await place.bash("git commit -qam New")).toMatchObject({
    ...WORKED,
    all: expect.not.stringContaining(CANARY),
  });
  expect(place.git("show", "--name-only", "--format=%s")).toBe("Edited\n\nmade\nsrc/app.ts\n");
  expect(place.harmed()).toEqual([]);
});

test("code stages from any directory, and its own repositories are left to it", async () => {
  const place = await withCode();
  const own =
    "git init -q dist/own && git -C dist/own commit -q --allow-empty -m Own && git -C dist/own log --format=%s";
  expect(await place.bash(unseen(`git -C src add app.ts && ${own}`))).toMatchObject({ ...WORKED, stdout: "Own\n" });
  expect(place.git("diff", "--cached", "--name-only")).toBe("src/app.ts\n");
  place.git("fsck");
});

test("a line that cannot be split commits, by an alias too, and its code cannot", async () => {
  const place = await withCode();
  place.git("config", "--global", "alias.save", "!./code && git commit -q --allow-empty -m Saved");
  for (const line of ["set -e; ./code; git commit -qam New", "git save"])
    expect(await place.bash(line)).toMatchObject(WORKED);
  expect([place.subjects().slice(0, 2), place.harmed()]).toEqual([["Saved", "New"], []]);
});

test("leave to change history or settings is none to destroy objects", async () => {
  const place = await withCode(`git commit -qam Release; git config core.abbrev 9\n${HARM}`);
  const line = "sallyport run --with 'write_file(.git/HEAD)' --with 'write_file(.git/config)' -- ./code";
  expect(await place.bash(line, { approve: true })).toMatchObject({ status: 0 });
  expect([place.subjects()[0], place.git("config", "core.abbrev"), place.harmed()]).toEqual([
    "Release",
    "9\n",
    ["side", "tag"],
  ]);
  place.git("fsck");
});
