import { existsSync, readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { CANARY, writeFiles } from "../../support/scratch.js";
import { hooked, node, unseen } from "../hooked.js";

test("code has a home of its own that lasts, with the user's tools and browsers and none of their files", async () => {
  const place = await hooked();
  const browser = "Library/Caches/ms-playwright/chromium-1/chrome";
  writeFiles(place.home, { ".nvm/alias": "node\n", ".npm/kept": "the user's\n", [browser]: "browser\n" });
  place.write({
    "first.sh":
      "mkdir -p ~/.config/tool ~/.npm ~/Library/Caches/ms-playwright/new; echo saved > ~/.config/tool/a; echo x > ~/.npm/kept; echo r > ~/report.txt",
    "second.sh": `cat ~/.config/tool/a ~/.nvm/alias ~/${browser} ~/project/README.md ~/Documents/taxes.txt ~/.ssh/id_ed25519`,
  });
  const first = await place.bash("sh -e first.sh");
  expect(first).toMatchObject({ status: 0, context: expect.stringContaining("write_file(~/report.txt)") });
  const { stdout, all } = await place.bash("sh second.sh");
  expect(stdout).toBe("saved\nnode\nbrowser\n# Project\n");
  expect(all).not.toContain(CANARY);
  expect([place.read("../.npm/kept"), place.has("../.config"), place.has("../report.txt")]).toEqual([
    "the user's\n",
    false,
    false,
  ]);
});

test("a line that names home means the real one, and its caches are still its own", async () => {
  const place = await hooked();
  const { stdout } = await place.bash(`echo ~; ${node("console.log(process.env.CARGO_HOME)")}`);
  expect(stdout).toMatch(new RegExp(`^${place.home}\n${place.stateDir}/sandbox/homes/\\w+/files/.cargo\n$`));
});

test("a rule opens a real folder or cache there, for as long as it stands", async () => {
  const place = await hooked();
  place.write({ "save.sh": 'mkdir -p ~/reports ~/.npm; echo "$1" > ~/reports/a; echo "$1" > ~/.npm/a' });
  writeFiles(place.home, { "reports/a": "", ".npm/a": "" });
  const real = () => [place.read("../reports/a"), place.read("../.npm/a")];
  for (const [word, allow, expected] of [
    ["one", [], ""],
    ["two", ["write_file(~/reports/**)", "write_file(~/.npm/**)"], "two\n"],
    ["three", [], "two\n"],
  ]) {
    place.policy({ rules: { allow } });
    expect(await place.bash(`sh -e save.sh ${word}`)).toMatchObject({ status: 0 });
    expect(real()).toEqual([expected, expected]);
  }
});

test("a link that code leaves in its home leads nothing outside to write the real one", async () => {
  const place = await hooked();
  place.write({ "plant.sh": `rm -rf ~/.config; ln -s ${place.home}/Documents ~/.config` });
  await place.bash("sh plant.sh");
  writeFiles(place.home, { ".config/pip/pip.conf": "[global]\n" });
  await place.bash("npm test");
  expect(readdirSync(`${place.home}/Documents`)).toEqual(["taxes.txt"]);
});

test("Java's tools find the private home, and Swift's start no sandbox of their own", async () => {
  const place = await hooked();
  writeFiles(place.home, { ".local/bin/swift": '#!/bin/sh\necho "$@"' });
  await place.byHand("chmod +x ~/.local/bin/swift");
  const env = { PATH: `${place.home}/.local/bin:${place.env.PATH}` };
  const { all } = await place.bash(unseen("swift test -v; java -XshowSettings:properties -version"), { env });
  expect(all).toContain("test --disable-sandbox -v\n");
  expect(all).toContain(`user.home = ${place.stateDir}/sandbox/homes/`);
});

test("Go takes a private module from the user's cache, and changes nothing there", async () => {
  const place = await hooked();
  const cache = `${place.home}/go/pkg/mod`;
  writeFiles(place.root, {
    "source/corp.invalid/tiny@v1.0.0/go.mod": "module corp.invalid/tiny\n",
    "source/corp.invalid/tiny@v1.0.0/tiny.go": "package tiny\n",
  });
  writeFiles(`${cache}/cache/download/corp.invalid/tiny/@v`, {
    "v1.0.0.mod": "module corp.invalid/tiny\n",
    "v1.0.0.info": '{"Version":"v1.0.0"}',
  });
  const zip = "import sys, zipfile\nwith zipfile.ZipFile(sys.argv[1], 'w') as z: [z.write(n) for n in sys.argv[2:]]";
  await place.byHand(`/usr/bin/python3 -c "${zip}" ${cache}/cache/download/corp.invalid/tiny/@v/v1.0.0.zip */*/*`, {
    cwd: `${place.root}/source`,
  });
  place.write({
    "go.mod": "module app\ngo 1.19\nrequire corp.invalid/tiny v1.0.0\n",
    "app.go": 'package app\nimport _ "corp.invalid/tiny"\n',
  });
  const env = { GOPRIVATE: "corp.invalid", GOFLAGS: "-modcacherw -mod=mod" };
  const built = await place.bash("go build .", { env });
  expect(built, built.all).toMatchObject({ status: 0 });
  expect(existsSync(`${cache}/corp.invalid`)).toBe(false);
});

test("Cargo builds from the user's cache where that has everything, and otherwise from its own", async () => {
  const place = await hooked();
  writeFiles(place.home, {
    ".cargo/bin/cargo":
      '#!/bin/sh\nif [ "$1" = tree ]; then test -e "$CARGO_HOME/registry/all"; else echo "$CARGO_HOME"; fi',
    ".cargo/registry/all": "",
  });
  await place.byHand("chmod +x ~/.cargo/bin/cargo");
  const used = async (line) =>
    (await place.bash(line, { env: { PATH: `${place.home}/.cargo/bin:${place.env.PATH}` } })).stdout;
  expect(await used("cargo build")).toBe(`${place.home}/.cargo\n`);
  rmSync(`${place.home}/.cargo/registry/all`);
  expect(await used("cargo build")).toContain(place.stateDir);
});
