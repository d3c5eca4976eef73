import { mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CANARY, writeFiles } from "../../support/scratch.js";
import { PATIENT, USERS, unseen, workplace } from "./harness.js";

describe.each(USERS)("as $name", (user) => {
  test("what code writes under home lasts for its repository, until one command clears it", async () => {
    const place = workplace(user);
    writeFiles(place.home, { "other/file": "" });
    const write = "mkdir -p ~/.config/tool && echo kept > ~/.config/tool/state && chmod -R a-w ~/.config/tool";
    const read = unseen("cat ~/.config/tool/state 2>/dev/null");
    expect(await place.run(unseen(write))).toMatchObject({ status: 0, stderr: "" });
    expect(place.has("../.config")).toBe(false);
    expect((await place.run(read)).stdout).toBe("kept\n");
    expect((await place.run(read, { cwd: join(place.home, "other") })).stdout).toBe("");
    expect((await place.sallyport(["home", "clear"])).status).toBe(0);
    expect(readdirSync(join(place.stateDir, "sandbox/homes"))).toHaveLength(1);
    expect((await place.run(read)).stdout).toBe("");
  });

  test("the user's caches are read through it, and never written", async () => {
    const place = workplace(user);
    writeFiles(place.home, { ".npm/old": "real\n", ".npm/gone": "", ".cargo/registry/crate": "real\n" });
    const script = "echo bad >> ~/.npm/old; rm ~/.npm/gone; echo bad > ~/.cargo/registry/crate; test -e ~/.npm/later";
    await place.run(unseen(script));
    writeFiles(place.home, { ".npm/later": "later\n" });
    const read = unseen("cat ~/.npm/old ~/.cargo/registry/crate ~/.npm/later");
    expect((await place.run(read)).stdout).toBe("real\nbad\nbad\nlater\n");
    expect(["../.npm/old", "../.cargo/registry/crate", "../.npm/gone"].map(place.read)).toEqual([
      "real\n",
      "real\n",
      "",
    ]);
    expect((await place.run("cat ~/.cargo/registry/crate")).stdout).toBe("bad\n");
    await place.sallyport(["home", "clear"]);
    expect((await place.run(read)).stdout).toBe("real\nreal\nlater\n");
  });
});

test("the agent is told of a file or a project that did not reach the real home, and the rule works", async () => {
  const place = workplace();
  const script = unseen("echo x > ~/report.txt; mkdir -p ../app && echo x > ../app/index.js");
  const rules = ["write_file(~/app/**)", "write_file(~/report.txt)"];
  const { stderr } = await place.run(script);
  expect(rules.filter((rule) => stderr.includes(rule))).toEqual(rules);
  expect(["../report.txt", "../app"].filter(place.has)).toEqual([]);
  expect(await place.approve(script, { with: rules })).toMatchObject({ status: 0, stderr: "" });
  expect(["../report.txt", "../app/index.js"].map(place.read)).toEqual(["x\n", "x\n"]);
});

test("an approved file leaves nothing in its place, and a link left in the way leads nowhere", async () => {
  const place = workplace();
  mkdirSync(join(place.root, "target"));
  await place.run(unseen(`ln -s ${place.root}/target ~/Documents`));
  const read = unseen("cat ~/Documents/taxes.txt");
  expect((await place.approve(read, { with: ["read_file(~/Documents/taxes.txt)"] })).stdout).toContain(CANARY);
  expect(readdirSync(join(place.root, "target"))).toEqual([]);
  expect((await place.run(read)).stderr).toContain("No such file");
});

test("a home that passes its bound loses its caches first", async () => {
  const place = workplace();
  const env = { SALLYPORT_MAX_HOME_MB: "2", SALLYPORT_IDLE_SECONDS: "1" };
  await place.run(unseen("head -c 3000000 /dev/urandom > ~/.npm/big; echo kept > ~/.setting"), { env });
  const home = (await place.sallyport(["home"])).stdout.split("  ")[0];
  await expect.poll(() => statSync(join(home, "layers"), { throwIfNoEntry: false }), PATIENT).toBeUndefined();
  expect((await place.run(unseen("cat ~/.setting; ls ~/.npm"), { env })).stdout).toBe("kept\n");
});

test("a linked dependency beside the workspace takes one grant, which opens no more", async () => {
  const place = workplace();
  writeFiles(place.home, {
    "lib/index.js": "module.exports = 7;",
    "lib/package.json": "{}",
    "lib/.env": `KEY=${CANARY}`,
  });
  symlinkSync("../../lib", join(place.project, "node_modules/lib"));
  const use = `node -p 'require("lib")'`;
  expect((await place.run(use)).stderr).toContain("read_file(~/lib/**)");
  await place.sallyport(["grant", "read_file(../lib/**)"]);
  expect((await place.run(use)).all).toBe("7\n");
  const { all } = await place.run(unseen("cat ../lib/.env ../Documents/taxes.txt; echo x > ../lib/index.js"));
  expect(all).not.toContain(CANARY);
  expect(place.read("../lib/index.js")).toBe("module.exports = 7;");
});

test("Chromium starts with no grant", async () => {
  const place = workplace();
  place.write({ "page.html": "<script>document.write(6 * 7)</script>" });
  const quiet = "--disable-gpu --disable-background-networking --disable-component-update --no-first-run";
  const sandbox = process.getuid() === 0 ? "--no-sandbox" : "";
  expect((await place.run(`chromium --headless ${quiet} ${sandbox} --dump-dom page.html`)).stdout).toContain("42");
});
