import { describe, expect, test } from "vitest";
import { hooked, USERS, unseen } from "../hooked.js";

describe.each(USERS)("as $name", (user) => {
  test("code cannot fill or change the compiled code that hosts load from temp, and is told nothing of it", async () => {
    const place = await hooked(user);
    const env = { TMPDIR: `${place.root}/temp` };
    await place.byHand("mkdir $TMPDIR; echo mine > $TMPDIR/.bun-0-1.so", { env });
    const names = "jiti/a.mjs node-compile-cache/a .bun-0-1.so notes.txt";
    const code = `for name in ${names}; do echo planted 2>/dev/null > $TMPDIR/$name; done`;
    expect(await place.bash(unseen(code), { env })).toMatchObject({ status: 0, stderr: "" });
    expect((await place.byHand("cd $TMPDIR; grep -rl planted .", { env })).stdout).toBe("./notes.txt\n");
  });
});
