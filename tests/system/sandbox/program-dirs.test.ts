import { describe, expect, test } from "vitest";
import { hooked, USERS, unseen } from "../hooked.js";

describe.each(USERS)("with .venv/bin on PATH, as $name", (user) => {
  async function afterCode(code) {
    const place = await hooked(user);
    await place.byHand("mkdir -p .venv/bin; touch .venv/pyvenv.cfg; echo .venv >> .gitignore");
    const env = { PATH: `${place.project}/.venv/bin:${place.env.PATH}` };
    return { place, ...(await place.bash(unseen(code), { env })) };
  }

  test("a new program that git would start is set aside, and any other stays", async () => {
    const { place, stderr } = await afterCode("touch .venv/bin/ssh .venv/bin/ruff");
    expect(stderr).toContain("removed .venv/bin/ssh");
    expect([".venv/bin/ssh", ".venv/bin/ruff"].map(place.has)).toEqual([false, true]);
  });

  test("so is a link that supplies one", async () => {
    const { place, stderr } = await afterCode("mkdir mine; touch mine/ssh; rmdir .venv/bin; ln -s ../mine .venv/bin");
    expect(stderr).toContain("removed .venv/bin");
    expect(place.has(".venv/bin/ssh")).toBe(false);
  });

  test("the environment can be made anew", async () => {
    const made = await afterCode("rm -r .venv && /usr/bin/python3 -m venv --without-pip .venv");
    expect(made).toMatchObject({ status: 0, stderr: "" });
    expect(made.place.has(".venv/bin/python")).toBe(true);
  });
});
