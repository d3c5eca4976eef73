import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { shellQuote } from "../../../src/model/text.js";
import { BIN, CANARY, writeFiles } from "../../support/scratch.js";
import { node, PATIENT, server, USERS, unseen, workplace } from "./harness.js";

function program(directory, name, script) {
  writeFiles(directory, { [name]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(directory, name), 0o755);
}

/** The processes whose command lines hold the text. */
const processesWith = (text) =>
  readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(text);
    } catch {
      return false;
    }
  });

describe.each(USERS)("as $name", (user) => {
  test("exit codes, streams and stdin pass through", async () => {
    const place = workplace(user);
    const input = "line\n".repeat(100_000);
    const result = await place.run(unseen("cat; echo oops > /dev/stderr; exit 7"), { input });
    expect(result).toMatchObject({ status: 7, stdout: input, stderr: "oops\n" });
    expect((await place.run(node("process.kill(process.pid, 'SIGKILL')"))).status).toBe(137);
  });

  test("two streams that share a pipe keep their order, and a closed pipe ends the writer", async () => {
    const run = (script) => `node ${BIN} run -- ${shellQuote(unseen(script))} 2>&1`;
    const line = `${run("for i in 1 2 3; do echo $i; echo e >&2; done")} | tr -d '\\n'; ${run("yes")} | head -1`;
    expect((await workplace(user).launch(["bash", "-c", line]).done).stdout).toBe("1e2e3ey\n");
  });

  test("a terminal stays a terminal, so colours work", async () => {
    const command = `node ${BIN} run -- ${shellQuote(node("console.log([0, 1, 2].map(tty.isatty).join(), 1)"))}`;
    const { stdout } = await workplace(user).launch(["script", "-qec", command, "/dev/null"], {
      env: { TERM: "xterm" },
    }).done;
    expect(stdout).toContain("true,true,true \x1b[33m1\x1b[39m");
  });

  test.each(["SIGINT", "SIGTERM"])("%s reaches the command, which chooses its exit code", async (signal) => {
    const code = `process.on("${signal}", () => { console.log("caught"); process.exit(9) }); console.log("up"); setInterval(() => {}, 1000)`;
    const { child, seen, done } = workplace(user).start(node(code));
    await expect.poll(() => seen.stdout, PATIENT).toBe("up\n");
    child.kill(signal);
    expect(await done).toMatchObject({ status: 9, stdout: "up\ncaught\n" });
  });

  test("killing sallyport ends the command and leaves no litter", async () => {
    const place = workplace(user);
    const { child, seen, done } = place.start(unseen("setsid sleep 600 & echo up; wait"));
    await expect.poll(() => seen.stdout, PATIENT).toBe("up\n");
    child.kill("SIGKILL");
    await done;
    await expect.poll(() => place.isBusy(), PATIENT).toBe(false);
  });

  test("toolchains under home work, wherever they are installed", async () => {
    const place = workplace(user);
    program(place.home, ".nvm/versions/node/v1/bin/one", "echo one");
    program(place.home, "tools/two-1.0/bin/two", 'cat "$(dirname "$0")/../lib/word"');
    writeFiles(place.home, { "tools/two-1.0/lib/word": "two\n", "tools/diary": CANARY });
    program(place.home, "disk/pyenv/shims/three", "echo three");
    symlinkSync("disk/pyenv", join(place.home, ".pyenv"));
    const directories = [".nvm/versions/node/v1/bin", "tools/two-1.0/bin", ".pyenv/shims"].map((name) =>
      join(place.home, name),
    );
    const { stdout } = await place.run(unseen("one; two; three; cat ~/tools/diary"), {
      env: { PATH: [...directories, place.env.PATH].join(":") },
    });
    expect(stdout).toBe("one\ntwo\nthree\n");
  });

  test("small Python and make projects build and test", async () => {
    const place = workplace(user);
    place.write({
      Makefile: "hello: hello.c\n\tcc -o $@ $<\n",
      "hello.c": '#include <stdio.h>\nint main(void) { puts("built"); }\n',
      "test_it.py":
        "import multiprocessing, unittest\nclass T(unittest.TestCase):\n  def test(self):\n    with multiprocessing.Pool(1) as pool: self.assertEqual(pool.map(abs, [-1]), [1])\n",
    });
    expect(await place.run("make -s && ./hello && python3 -m unittest -q")).toMatchObject({
      status: 0,
      stdout: "built\n",
    });
  });

  test("a line that mixes code with credentials is split, and the code gets none", async () => {
    const place = workplace(user);
    program(
      place.home,
      ".local/bin/gh",
      'echo "gh sees $(echo $GH_TOKEN | tr -d -) in $(basename "$PWD") after $(cat)"',
    );
    const env = { GH_TOKEN: "a-token", PATH: `${place.home}/.local/bin:${place.env.PATH}` };
    const code = node(
      'console.log(process.env.GH_TOKEN === "a-token", path.basename(process.cwd()), fs.existsSync(os.homedir() + "/.ssh"))',
    );
    const { stdout } = await place.run(`cd src && ${code} | gh pr list; ${node("process.exit(1)")} && gh pr list`, {
      env,
    });
    expect(stdout).toBe("gh sees atoken in src after false src false\n");
  });
});

test("a part of a split line that never ran leaves no ticket, even a sealed one", async () => {
  const place = workplace();
  program(place.home, ".local/bin/gh", "exit 1");
  const env = { PATH: `${place.home}/.local/bin:${place.env.PATH}` };
  expect((await place.run(`gh pr list && ${node("1 << 1")}`, { env })).status).toBe(1);
  expect(readdirSync(join(place.stateDir, "tickets"))).toEqual([]);
});

const rustup = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");

test("a small Rust project builds and tests", async () => {
  const place = workplace();
  place.write({
    "Cargo.toml": '[package]\nname = "tiny"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "#[test]\nfn works() {}\n",
  });
  const env = { PATH: process.env.PATH, ...(existsSync(rustup) && { RUSTUP_HOME: rustup }) };
  expect(await place.run("cargo test -q --lib --offline", { env })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("1 passed"),
  });
});

test("a script too long for one argument runs", async () => {
  const place = workplace();
  const command = `node -e 'console.log(fs.readFileSync(0).length)' <<'END'\n${"x".repeat(300_000)}\nEND`;
  const code = `const { createGate } = await import(${JSON.stringify(join(BIN, "../index.js"))});
    const gate = await createGate({});
    console.log((await gate.execute({ tool: "Bash", input: { command: (await import("node:fs")).readFileSync(0, "utf8") } })).output.stdout)`;
  expect((await place.launch(["node", "--input-type=module", "-e", code], { input: command }).done).all).toBe(
    "300001\n\n",
  );
});

test("helper processes end when idle", async () => {
  const place = workplace();
  await place.run(node("0"), { env: { SALLYPORT_IDLE_SECONDS: "5" } });
  const [helper] = processesWith(place.stateDir);
  const holders = execFileSync("ps", ["-o", "pid=", "--ppid", helper], { encoding: "utf8" })
    .split(/\s+/)
    .filter(Boolean);
  expect(holders).toHaveLength(2);
  await expect
    .poll(
      () =>
        [...processesWith("sandbox-helper"), ...processesWith("bwrap")].filter((pid) =>
          [helper, ...holders].includes(pid),
        ),
      PATIENT,
    )
    .toEqual([]);
});

test("with no sandbox, code asks and the message says what to install; a planted bwrap is never run", async () => {
  const place = workplace();
  mkdirSync(join(place.project, "bin"));
  symlinkSync(process.execPath, join(place.project, "bin/node"));
  program(place.project, "bin/bwrap", "echo > planted");
  const { status, stderr } = await place.run(node('fs.writeFileSync("ran", "")'), {
    env: { PATH: join(place.project, "bin") },
  });
  expect(status).toBe(126);
  expect(stderr).toContain("Install bubblewrap");
  expect(["ran", "planted"].filter(place.has)).toEqual([]);
});

test("inside a sandbox where ours cannot start, code is refused rather than run", async () => {
  const place = workplace();
  await place.run(node("0"));
  const outer = ["bwrap", "--unshare-user", "--disable-userns", "--dev-bind", "/", "/"];
  const { status, stderr } = await place.launch([
    ...outer,
    "node",
    BIN,
    "run",
    "--",
    node('fs.writeFileSync("ran", "")'),
  ]).done;
  expect({ status, ran: place.has("ran") }).toEqual({ status: 126, ran: false });
  expect(stderr).toContain("user namespaces");
});

describe("after a failure", () => {
  const noteIn = ({ stderr }) => stderr.split("\n").filter((line) => line.startsWith("sallyport:"));

  test.each([
    ['fs.readFileSync(os.homedir() + "/.aws/credentials")', "use_file(~/.aws/credentials)"],
    ['fs.readFileSync(os.homedir() + "/Documents/taxes.txt")', "read_file(~/Documents/taxes.txt)"],
    ['fs.writeFileSync(os.homedir() + "/out.txt", "")', "write_file(~/out.txt)"],
    ['fs.writeFileSync(".mcp.json", "")', "write_file(.mcp.json)"],
    ['child_process.execSync("curl -sf http://refused.invalid")', "read_url(refused.invalid)"],
    ['require("net").connect(5432, "db.invalid")', "unconfined(node main.js *)"],
  ])("one note names what %s lacked", async (code, rule) => {
    const place = workplace();
    place.write({
      "main.js": `const fs = require("fs"), os = require("os"), child_process = require("child_process");\n${code}`,
    });
    expect(noteIn(await place.run("node main.js"))).toEqual([
      expect.stringContaining(`ask with: sallyport run --with '${rule}' --`),
    ]);
  });

  test("the note names a local port, and asking for it works", async () => {
    const place = workplace();
    const { port } = await server();
    place.write({ "main.js": `require("net").connect(${port}, "127.0.0.1").end().resume()` });
    const rule = `write_url(localhost:${port})`;
    expect(noteIn(await place.run("node main.js"))).toEqual([expect.stringContaining(`--with '${rule}'`)]);
    expect((await place.approve("node main.js", { with: [rule] })).status).toBe(0);
  });

  test("the note offers no way to a denied file", async () => {
    const place = workplace();
    place.policy({ rules: { deny: ["read_file(private/**)"] } });
    const notes = noteIn(await place.run(unseen("cat private/plan.md")));
    expect(notes).toEqual([expect.stringMatching(/withheld private\/plan.md. The policy denies that/)]);
  });

  test("there is no note where the sandbox had no part in it", async () => {
    expect(noteIn(await workplace().run(node("assert.equal(1, 2)")))).toEqual([]);
  });

  test.each(["read_file(.env)", "unconfined(node main.js *)"])(
    "always, to %s, makes the plain command work",
    async (rule) => {
      const place = workplace();
      place.write({ "main.js": 'console.log(require("fs").readFileSync(".env", "utf8"))' });
      const command = `node ${BIN} run --with '${rule}' -- 'node main.js'`;
      const asking = place.launch(["script", "-qec", command, "/dev/null"], { keepsInput: true });
      await expect.poll(() => asking.seen.stdout, PATIENT).toContain("[a]lways");
      asking.child.stdin.write("a\n");
      expect((await asking.done).stdout).toContain(CANARY);
      expect((await place.run("node main.js")).stdout).toContain(CANARY);
    },
  );
});
