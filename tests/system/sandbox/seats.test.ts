// The wrapper's work is done by the helper where there is one, and by Node otherwise. Both must give the same.
import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { shellQuote } from "../../../src/model/text.js";
import { procText } from "../../../src/platform/proc.js";
import { hooked } from "../hooked.js";
import { helpersOf, PATIENT, USERS, unseen, workplace } from "./harness.js";

const SECRET = "9f8e7d6c5b4a39281706f5e4d3c2b1a0";
const MASKED = "[redacted]";

const seatsFile = ({ stateDir }) => {
  const helpers = `${stateDir}/sandbox/helpers`;
  return `${helpers}/${readdirSync(helpers)[0]}/seats`;
};

/** `line` gives the rewritten command. Where the helper is to do the work, it names a Node that does not exist. */
async function withHelper(worker = "the helper", user = USERS[0]) {
  const place = workplace(user);
  place.policy({ tier: "workspace-write", rules: { allow: ["unconfined(./free *)"] } });
  place.write({ ".env": `API_KEY=${SECRET}\n`, "copy.txt": `${SECRET}\n` });
  writeFileSync(`${place.project}/free`, '#!/bin/bash\neval "$1"\n', { mode: 0o755 });
  await place.run(unseen("true"));
  if (worker === "Node") rmSync(seatsFile(place));
  async function line(command) {
    const payload = { hook_event_name: "PreToolUse", session_id: "s", cwd: place.project, tool_name: "Bash" };
    const input = JSON.stringify({ ...payload, tool_input: { command } });
    const { stdout } = await place.sallyport(["hook", "claude-code"], { input });
    const rewritten = JSON.parse(stdout).hookSpecificOutput.updatedInput.command;
    return worker === "the helper" ? rewritten.replace(` ${process.execPath} `, " /no/node ") : rewritten;
  }
  const start = (text, options) => place.launch(["bash", "-c", text], options);
  return { ...place, line, start, run: (text, options) => start(text, options).done };
}

const KINDS = {
  contained: (script) => `bash free ${shellQuote(script)}`,
  unconfined: (script) => `./free ${shellQuote(script)}`,
};

describe.each(["the helper", "Node"].flatMap((worker) => Object.keys(KINDS).map((kind) => [kind, worker])))(
  "a command that is %s, by %s",
  (kind, worker) => {
    const begin = async (user) => {
      const place = await withHelper(worker, user);
      return { ...place, line: (script) => place.line(KINDS[kind](script)) };
    };

    test.each(USERS)(
      "has the host's input, outputs and variables, and gives its exit code, for $name",
      async (user) => {
        const place = await begin(user);
        const line = await place.line('read -r one; echo "$one $GIVEN $SALLYPORT_SANDBOX"; cat copy.txt >&2; exit 7');
        const result = await place.run(`${line}; echo "code $?"; cat`, { input: "a\nb\n", env: { GIVEN: "x=\ny é" } });
        expect(result.stdout).toBe(`a x=\ny é ${kind === "contained" ? 1 : ""}\ncode 7\nb\n`);
        expect(result.stderr).toBe(`${MASKED}\n`);
      },
    );

    test("keeps the order of outputs that go to one file, and the file's position", async () => {
      const place = await begin();
      const line = await place.line("for n in 1 2 3; do echo out $n; echo err $n >&2; done");
      await place.run(`{ echo before; ${line}; echo after; } > ../log 2>&1`);
      expect(place.read("../log")).toBe("before\nout 1\nerr 1\nout 2\nerr 2\nout 3\nerr 3\nafter\n");
    });

    test("loses nothing of a large output that is read late", async () => {
      const place = await begin();
      const line = await place.line("seq 400000; cat copy.txt");
      const { stdout } = await place.run(`{ ${line}; echo after; } | { sleep 1.5; cat; }`);
      expect(stdout).toBe(`${Array.from({ length: 400_000 }, (_, n) => n + 1).join("\n")}\n${MASKED}\nafter\n`);
    });

    test("ends when its reader has gone", async () => {
      const place = await begin();
      expect((await place.run(`{ ${await place.line("yes")}; } | head -1`)).stdout).toBe("y\n");
    });

    test.each(["SIGTERM", "SIGINT"])(
      "gets a %s sent to the host's group, and its last words arrive",
      async (signal) => {
        const place = await begin();
        const line = await place.line("trap 'echo last; exit 9' TERM INT; echo up; while :; do sleep 0.05; done");
        const { child, seen, done } = place.start(`exec setsid bash -c ${shellQuote(line)}`);
        await expect.poll(() => seen.stdout, PATIENT).toBe("up\n");
        process.kill(-child.pid, signal);
        expect((await done).stdout).toBe("up\nlast\n");
      },
    );

    test("dies with its wrapper", async () => {
      const place = await begin();
      const line = await place.line("while echo x >> beat; do sleep 0.05; done");
      const { child, done } = place.start(line.replace(/^: .*; /s, "exec "));
      await expect.poll(() => place.has("beat"), PATIENT).toBe(true);
      child.kill("SIGKILL");
      await done;
      const isStill = async () => {
        const before = place.read("beat");
        await sleep(400);
        return place.read("beat") === before;
      };
      await expect.poll(isStill, PATIENT).toBe(true);
    });

    test("returns while its background job goes on, whose output is still masked", async () => {
      const place = await begin();
      const line = await place.line("echo first; (until [ -e go ]; do sleep 0.05; done; cat copy.txt) &");
      const { seen, done } = place.start(`${line}; echo returned`);
      await expect.poll(() => seen.stdout, PATIENT).toBe("first\nreturned\n");
      place.write({ go: "" });
      expect((await done).stdout).toBe(`first\nreturned\n${MASKED}\n`);
    });

    test("gets none of the other descriptors that the host has left open", async () => {
      const place = await begin();
      const line = await place.line("ls -l /proc/$$/fd/");
      const { stdout } = await place.run(`exec 3<README.md 8<README.md 16<README.md 21<README.md; ${line}`);
      expect(stdout.match(/\d+(?= ->)/g).filter((fd) => fd !== "255")).toEqual(["0", "1", "2"]);
    });
  },
);

test("a contained part of a split line is run by the helper too, in the directory that the line has moved to", async () => {
  const place = await withHelper("either");
  const line = await place.line(`cd src && ${unseen("pwd; echo $SALLYPORT_SANDBOX")} && git commit -qam Edit`);
  const { stdout } = await place.run(`${line}; pwd`);
  expect(stdout).toBe(`${place.project}/src\n1\n${place.project}/src\n`);
  expect(place.git("log", "-1", "--format=%s")).toBe("Edit\n");
});

test("more commands at once than there are seats each get their own output", async () => {
  const place = await withHelper("either");
  const numbers = Array.from({ length: 14 }, (_, index) => index);
  const lines = [];
  for (const number of numbers) lines.push(await place.line(`echo ${number} | tee notes/${number}.txt`));
  const results = await Promise.all(lines.map((line) => place.run(line)));
  expect(results.map(({ all }) => all)).toEqual(numbers.map((number) => `${number}\n`));
});

test("the helper keeps no pipe of a command that has ended", async () => {
  const place = await withHelper();
  const [helper] = helpersOf(place);
  // Those in stock are not open for reading or writing.
  const isOpenPipe = (fd) =>
    statSync(`/proc/${helper}/fd/${fd}`).isFIFO() && !/^flags:\s*012000000$/m.test(procText(helper, `fdinfo/${fd}`));
  const open = () => readdirSync(`/proc/${helper}/fd`).filter(isOpenPipe).length;
  const before = open();
  for (const command of [`cd src; ${unseen("true")}`, "echo > notes/new.md", "bash free 'sleep 0.6 &'"])
    expect((await place.run(await place.line(command))).status).toBe(0);
  await expect.poll(open, PATIENT).toBe(before);
});

test.each(["<&-", ">&-", "2>&-"])("a command runs once where the host has closed a stream by %s", async (closing) => {
  const place = await withHelper("either");
  const line = await place.line("echo more >> notes/draft.md");
  expect((await place.run(`{ ${line}; } ${closing}`)).status).toBe(0);
  expect(place.read("notes/draft.md")).toBe("unsaved work\nmore\n");
});

test("an output that does not block is left to Node, which waits for it", async () => {
  const place = await withHelper("either");
  const line = await place.line("seq 200000 | tee notes/numbers.txt");
  const unblock = "python3 -c 'import os; os.set_blocking(1, False)'";
  const { stdout } = await place.run(`{ ${unblock}; ${line}; } | { sleep 1; wc -l; }`);
  expect(stdout).toBe("200000\n");
});

test("a process that has the number of a dead helper is sent nothing", async () => {
  const place = await withHelper("either");
  const line = await place.line("echo ran | tee notes/ran.txt");
  const other = place.start("exec 3<. 4<>../seen; echo 00000040000004 >&4; echo up; exec sleep 60");
  await expect.poll(() => other.seen.stdout, PATIENT).toBe("up\n");
  writeFileSync(seatsFile(place), `${other.child.pid} 3 4\n`);
  expect((await place.run(line)).all).toBe("ran\n");
  other.child.kill();
  expect(place.read("../seen")).toBe("00000040000004\n");
});

test("a command whose helper is killed is not run again, is recorded, and can be undone", async () => {
  const place = await hooked();
  await place.bash(unseen("true"));
  const { done } = await place.startBash("echo more >> notes/draft.md; sleep 60");
  await expect.poll(() => place.read("notes/draft.md"), PATIENT).toContain("more");
  process.kill(helpersOf(place)[0], "SIGKILL");
  expect(await done).toMatchObject({ status: 137, stderr: expect.stringContaining("helper process was ended") });
  expect(place.read("notes/draft.md")).toBe("unsaved work\nmore\n");
  expect((await place.sallyport(["log", "--json"])).stdout).toContain('"exitCode":137');
  await place.sallyport(["undo", "--yes"]);
  expect(place.read("notes/draft.md")).toBe("unsaved work\n");
  expect(readdirSync(`${place.stateDir}/tickets`)).toEqual([]);
});
