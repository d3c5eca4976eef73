import { describe, expect, test } from "vitest";
import { CANARY } from "../../support/scratch.js";
import { hooked, USERS, unseen } from "../hooked.js";

describe.each(USERS)("the installed hook, as $name", (user) => {
  test("contains code, lets a file be written, and holds a question until it is approved", async () => {
    const place = await hooked(user);
    const peek = await place.bash(unseen("cat ~/.ssh/id_ed25519; echo ran"));
    expect(peek).toMatchObject({ decision: "allow", stdout: "ran\n" });
    expect(await place.writeTool("notes/new.md", "text\n")).toMatchObject({ decision: "allow", status: 0 });
    expect(place.read("notes/new.md")).toBe("text\n");
    expect(await place.bash("cat ~/Documents/taxes.txt")).toMatchObject({ decision: "ask", ran: false });
    expect((await place.bash("cat ~/Documents/taxes.txt", { approve: true })).stdout).toContain(CANARY);
  });
});
