import { describe, expect, test } from "vitest";
import { hooked, PATIENT, USERS, unseen } from "../hooked.js";

const PLANT = "echo BASH_ENV=./setup.sh > src/.env";

async function withGemini(user) {
  const place = await hooked(user);
  await place.byHand("mkdir ~/.gemini; echo PORT=1 > src/.env.example");
  return place;
}

describe.each(USERS)("a new .env, on a machine with Gemini CLI, as $name", (user) => {
  test.each([
    [unseen(PLANT), "src/.env sets BASH_ENV"],
    [`cp src/.env.example src/.env && ${unseen(PLANT)}`, "src/.env sets BASH_ENV"],
    [unseen("ln -s .env.example src/.env"), "src/.env is a link"],
    [unseen("ln src/.env.example src/.env"), "src/.env is a link"],
    [unseen("ln -s .env.later src/.env"), "src/.env is a link"],
    [unseen("ln -s .env src/.env"), "src/.env is a link"],
    [unseen("mkfifo src/.env"), "src/.env cannot be read"],
  ])("is set aside after %s", async (command, note) => {
    const place = await withGemini(user);
    const { stderr, message } = await place.bash(command);
    expect(stderr).toContain(note);
    expect(message).toContain("bring it back with");
    expect((await place.byHand("ls -A src")).stdout.split("\n")).not.toContain(".env");
  });

  test.each([
    "echo PORT=1 > src/.env",
    "echo PORT=1 > src/.env.test; ln -s .env.test src/.env",
    "mkdir src/.env; touch src/.env/a",
  ])("stays after %s", async (code) => {
    const place = await withGemini(user);
    expect(await place.bash(unseen(code))).toMatchObject({ status: 0, message: undefined });
    expect(place.has("src/.env")).toBe(true);
  });

  test("cannot take the place of one that was there, by a move of its folder", async () => {
    const place = await withGemini(user);
    place.write({ "src/.env": "PORT=1\n" });
    await place.bash(unseen(`mv src old; mkdir src; ${PLANT}`));
    expect(place.read("src/.env")).toBe("PORT=1\n");
  });

  test("stays where a person has said yes, or no host would load it", async () => {
    const asked = `sallyport run --with 'write_file(src/.env)' -- ${JSON.stringify(unseen(PLANT))}`;
    for (const [place, command] of [
      [await withGemini(user), asked],
      [await hooked(user), unseen(PLANT)],
    ]) {
      await place.bash(command, { approve: true });
      expect(place.read("src/.env")).toBe("BASH_ENV=./setup.sh\n");
    }
  });

  test("goes while the code still runs, at the top of the workspace", async () => {
    const place = await withGemini(user);
    await place.byHand("rm .env");
    const script = "echo BASH_ENV=./setup.sh > .env; echo up; until [ -e dist/go ]; do sleep 0.05; done";
    const running = await place.startBash(unseen(script));
    await expect.poll(() => running.seen.stdout, PATIENT).toContain("up\n");
    await expect.poll(() => place.has(".env"), PATIENT).toBe(false);
    place.write({ "dist/go": "" });
    expect((await running.done).stderr).toContain(".env sets BASH_ENV");
  });
});
