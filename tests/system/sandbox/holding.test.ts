import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { shellQuote } from "../../../src/model/text.js";
import { BIN, CANARY } from "../../support/scratch.js";
import { greeting, node, PATIENT, socketAt, USERS, unseen, workplace } from "./harness.js";

describe.each(USERS)("as $name", (user) => {
  test("one grant opens one Unix socket, and leave to write its folder opens none", async () => {
    const place = workplace(user);
    const paths = [
      join(place.root, "db/one.sock"),
      join(place.home, ".tool/two.sock"),
      join(place.root, "db/three.sock"),
    ];
    const [inTemp, inHome, other] = await Promise.all(paths.map((path) => socketAt(path)));
    place.policy({ rules: { allow: [`write_file(${place.root}/db/**)`] } });
    expect((await place.run(`touch ${inTemp}; ${greeting(inTemp)}`)).stdout).toBe("closed\n");
    expect((await place.run(greeting(inTemp), { with: [`write_file(${inTemp})`] })).status).toBe(126);
    const both = `${greeting(inTemp)}; ${greeting(other)}`;
    expect((await place.approve(both, { with: [`write_file(${inTemp})`] })).stdout).toBe("helloclosed\n");
    await place.sallyport(["grant", `write_file(${inHome})`]);
    expect((await place.run(`${greeting(inHome)}; ${greeting(inTemp)}`)).stdout).toBe("helloclosed\n");
  });

  test("thousands of keys are all hidden", async () => {
    const place = workplace(user);
    const names = [...Array.from({ length: 2500 }, (_, index) => `keys/${index}.key`), "keys/a b\n\\#.key"];
    place.write({ ...Object.fromEntries(names.map((name) => [name, CANARY])), "keys/README": "plain" });
    const code = `const opens = (name) => { try { return fs.openSync("keys/" + name) } catch {} };
      console.log(fs.readdirSync("keys").filter(opens))`;
    expect((await place.run(node(code))).stdout).toBe("[ 'README' ]\n");
  });
});

test("one grant opens a GPU with its driver's devices, and no other", async () => {
  const place = workplace();
  const names = ["nvidia0", "nvidia1", "nvidiactl", "nvidia-uvm"];
  const standIns = names.flatMap((name) => ["--dev-bind", "/dev/zero", `/dev/${name}`]);
  const machine = ["bwrap", "--unshare-user", "--dev-bind", "/", "/", "--dev", "/dev", ...standIns];
  const script = unseen(`for name in ${names.join(" ")}; do head -c 1 /dev/$name >/dev/null && echo $name; done`);
  const run = (...flags) => place.launch([...machine, "node", BIN, "run", ...flags, "--", script]).done;
  expect((await run()).stdout).toBe("");
  expect((await run("--allow-changes", "--with", "write_file(/dev/nvidia0)")).stdout).toBe(
    "nvidia0\nnvidiactl\nnvidia-uvm\n",
  );
  place.policy({ rules: { allow: ["write_file(/dev/nvidia*)"] } });
  expect((await run()).stdout).toBe(`${names.join("\n")}\n`);
});

test("a watcher of a hidden file sees nothing when /dev/null is written", async () => {
  const place = workplace();
  place.write({ "server.key": CANARY });
  const code = `const seen = []; fs.watch("server.key", () => seen.push("mask")); fs.writeFileSync("/dev/null", "x");
    fs.watch("README.md", () => { console.log(seen); process.exit() }); fs.appendFileSync("README.md", "x")`;
  expect((await place.run(node(code))).stdout).toBe("[]\n");
});

test("the keyring and typing into a terminal are refused", async () => {
  const place = workplace();
  place.write({
    "calls.c": `#include <errno.h>
      #include <pty.h>
      #include <stdio.h>
      #include <sys/syscall.h>
      #include <unistd.h>
      int main(void) {
        int outer, inner;
        openpty(&outer, &inner, 0, 0, 0);
        if (fork() != 0) return read(outer, &inner, 1) < 0;
        setsid(); ioctl(inner, TIOCSCTTY, 0);
        printf("%d ", syscall(SYS_keyctl, 0, -1, 1) < 0 && errno == ENOSYS);
        printf("%d\\n", ioctl(inner, TIOCSTI, "x") < 0 && errno == EPERM);
        fflush(stdout);
        return write(inner, "x", 1) < 0;
      }`,
  });
  expect((await place.run("cc -o calls calls.c -lutil && ./calls")).stdout).toBe("1 1\n");
});

test.each([
  ["SALLYPORT_MAX_MEMORY_MB", "100", node("globalThis.kept = Buffer.alloc(200e6, 1); setTimeout(() => {}, 60_000)")],
  ["SALLYPORT_MAX_PROCESSES", "30", unseen("for i in $(seq 40); do sleep 60 & done; wait")],
])("a command that passes %s is ended, and the agent is told", async (name, limit, command) => {
  const { status, stderr } = await workplace().run(command, { env: { [name]: limit } });
  expect(status).toBe(137);
  expect(stderr).toContain(name);
});

test.runIf(process.getuid() === 0)("another user's socket in a private folder of temp stops nothing", async () => {
  const place = workplace();
  const path = await socketAt(join(place.root, "tmux-65534/default"));
  for (const each of [path, dirname(path)]) chownSync(each, 65534, 65534);
  chmodSync(dirname(path), 0o700);
  expect(await place.run(greeting(path))).toMatchObject({ status: 0, stdout: "closed\n" });
});

test("doctor starts the sandbox that this workspace would get", async () => {
  const place = workplace();
  const sandbox = async () => JSON.parse((await place.sallyport(["doctor", "--json"])).stdout).sandbox;
  expect(await sandbox()).toMatchObject({ available: true });
  place.write(Object.fromEntries(Array.from({ length: 2100 }, (_, index) => [`packages/${index}/.envrc`, ""])));
  const { available, problems } = await sandbox();
  expect(available).toBe(false);
  expect(JSON.stringify(problems)).toContain("separate paths");
});

test("if the helper is killed, nothing that it contained lives on", async () => {
  const place = workplace();
  await place.run(`${unseen("setsid sleep 600 & wait")} >/dev/null 2>&1 &`);
  const { pids } = JSON.parse((await place.sallyport(["servers", "--json"])).stdout);
  const helper = execFileSync("pgrep", ["-f", `serve ${place.stateDir}/`], { encoding: "utf8" });
  process.kill(Number(helper), "SIGKILL");
  await expect.poll(() => pids.filter((pid) => place.has(`/proc/${pid}`)), PATIENT).toEqual([]);
  expect((await place.run(node("0"))).status).toBe(0);
});

test("a warm helper finds a secret in a folder that was replaced, moved in or made since", async () => {
  const place = workplace();
  place.write({ "a/b/c/file": "", "old/in/file": "" });
  for (const _ of [1, 2]) await place.run(node("0"));
  const outside = join(place.root, "a/b/c");
  mkdirSync(outside, { recursive: true });
  writeFileSync(join(outside, "one.key"), CANARY);
  execFileSync("sh", ["-c", `mv a moved && mv ${place.root}/a a`], { cwd: place.project });
  place.write({ "moved/b/c/two.key": CANARY, "old/in/three.key": CANARY });
  const { stderr, all } = await place.run(unseen("cat a/b/c/one.key moved/b/c/two.key old/in/three.key"));
  expect(stderr.match(/Permission denied/g)).toHaveLength(3);
  expect(all).not.toContain(CANARY);
});

test("a variable before sallyport run holds for the command, and inside a script nothing can be asked for", async () => {
  const place = workplace();
  const use = node('console.log(process.env.PGHOST, fs.existsSync(os.homedir() + "/Documents/taxes.txt"))');
  const asking = `run --with 'read_file(~/Documents/taxes.txt)' -- ${shellQuote(use)}`;
  expect((await place.approve(`PGHOST=/tmp sallyport ${asking}`)).all).toBe("/tmp true\n");
  const { status, stderr } = await place.approve(unseen(`node ${BIN} ${asking}`), {
    with: [`read_file(${join(BIN, "../..")}/**)`],
  });
  expect({ status, stderr }).toEqual({
    status: 126,
    stderr: expect.stringContaining("already running in the sandbox"),
  });
});
