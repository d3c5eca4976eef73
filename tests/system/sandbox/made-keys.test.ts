import { describe, expect, test } from "vitest";
import { CANARY } from "../../support/scratch.js";
import { hooked, node, USERS } from "../hooked.js";

const GENERATE = "openssl genpkey -algorithm ed25519 -out";
const sizeOf = (path) => node(`console.log(fs.readFileSync("${path}").length > 0)`);

describe.each(USERS)("as $name", (user) => {
  test("a key that the agent generates is its code's to use, and not the model's to read or replace", async () => {
    const place = await hooked(user);
    for (const line of [
      `${GENERATE} dev.pem`,
      "openssl req -x509 -key dev.pem -subj /CN=localhost -out cert.pem",
      "ssh-keygen -q -t ed25519 -N '' -f data/id_ed25519",
    ])
      expect(await place.bash(line), line).toMatchObject({ decision: "allow", status: 0, context: undefined });
    expect((await place.bash(`${sizeOf("dev.pem")} && ${sizeOf("data/id_ed25519")}`)).all).toBe("true\ntrue\n");
    for (const line of ["cat dev.pem", `${GENERATE} dev.pem`, "rm dev.pem", "git add dev.pem"])
      expect((await place.bash(line)).decision, line).toBe("ask");
    expect((await place.bash(node('fs.writeFileSync("dev.pem", "")'))).status).toBe(1);

    await place.byHand(`echo ${CANARY} >> dev.pem`);
    expect((await place.bash(sizeOf("dev.pem"))).stderr).toContain("use_file(dev.pem)");
  });
});

test("the user's key does not become the agent's by taking a new key's place", async () => {
  const place = await hooked();
  place.write({ "older.txt": `${CANARY}\n`, "other.pem": `${CANARY}\n` });
  await place.bash("cp other.pem copy.pem; openssl req -key copy.pem", { approve: true });
  await place.bash(`${GENERATE} moved.pem; ${node('fs.renameSync("older.txt", "moved.pem")')}`);
  await place.bash(`${GENERATE} link.pem; ${node('fs.rmSync("link.pem"); fs.symlinkSync("other.pem", "link.pem")')}`);
  for (const path of ["moved.pem", "link.pem", "copy.pem"])
    expect([place.has(path), (await place.bash(sizeOf(path))).status], path).toEqual([true, 1]);
  expect((await place.bash("ssh-keygen -t ed25519 -f ~/.ssh/id_new")).decision).toBe("ask");
});
