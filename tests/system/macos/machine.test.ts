// What a Mac has in other places than Linux. An outer bubblewrap puts each thing there.
import { chmodSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { shellQuote } from "../../../src/model/text.js";
import { BIN, CANARY, writeFiles } from "../../support/scratch.js";
import { hooked, node, PATIENT } from "../hooked.js";
import { workplace } from "../sandbox/harness.js";

const SALLYPORT = [process.execPath, BIN];
const inTerminal = (script, line) => [script, "-qec", line, "/dev/null"];

async function decisions(place, commands, before = []) {
  const input = commands.map((command) => `${JSON.stringify({ command })}\n`).join("");
  const { stdout } = await place.launch([...before, ...SALLYPORT, "check", "--batch"], { input }).done;
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).decision);
}

test("another spelling of a path is the same path, and a Mac's own secrets are known", async () => {
  const place = workplace();
  place.policy({ rules: { deny: ["read_file(straße/**)", "read_file(caf\u00e9/**)"] } });
  const data = "/System/Volumes/Data/Users/dev";
  const denied = [
    "cat STRASSE/a",
    "cat cafe\u0301/a",
    `echo x > ${data}/.sallyport/policy.yaml`,
    "echo x > /.nofollow/Users/dev/.sallyport/policy.yaml",
    "cat /.resolve/1/Users/dev/project/STRASSE/a",
    `rm -rf ${data}`,
    "rm -rf /System/Volumes/Data",
  ];
  const asked = [
    `cat ${data}/.ssh/id_ed25519`,
    `cat ${data.toLowerCase()}/Documents/taxes.txt`,
    "tar cf dist/all.tar /System/Volumes",
    "cp -r /System dist",
    "cat .ENV",
    "cat ~/.\u00dfh/id_ed25519",
    "echo x > .GIT/hooks/pre-commit",
    "cat /private/etc/master.passwd",
    "cat ~/Library/Cookies/Cookies.binarycookies",
    "security find-generic-password -w -s example",
  ];
  const tops = readdirSync("/").flatMap((name) => ["--dev-bind-try", `/${name}`, `/${name}`]);
  const homes = ["/Users/dev", data].flatMap((path) => ["--bind", place.home, path]);
  const outer = [
    "bwrap",
    ...tops,
    ...homes,
    ...["--setenv", "HOME", "/Users/dev", "--unsetenv", "SALLYPORT_HOME", "--chdir", "/Users/dev/project"],
  ];
  expect(await decisions(place, [...denied, ...asked], outer)).toEqual([
    ...denied.map(() => "deny"),
    ...asked.map(() => "ask"),
  ]);
});

test("of /var/folders only the user's own temp is temp, even where TMPDIR is not set", async () => {
  const place = workplace();
  for (const name of ["T", "C"]) mkdirSync(`${place.root}/var/folders/ab/cdef/${name}`, { recursive: true });
  const outer = ["bwrap", "--dev-bind", "/", "/", "--bind", `${place.root}/var`, "/var"];
  const writes = ["T", "C"].map((name) => `echo x > /var/folders/ab/cdef/${name}/a`);
  expect(await decisions(place, writes, outer)).toEqual(["allow", "ask"]);
});

test("lsof tells whether Gemini CLI is on a terminal, and ps tells its flags", async () => {
  const place = workplace();
  const call = {
    hook_event_name: "BeforeTool",
    session_id: "one",
    cwd: place.project,
    tool_name: "run_shell_command",
    tool_input: { command: "cat .env" },
  };
  writeFiles(place.root, {
    "bin/gemini": `const options = { input: ${JSON.stringify(JSON.stringify(call))} };
      require("fs").writeFileSync("answer", require("child_process").spawnSync("sh", ["-c", '"$0" "$1" hook gemini-cli; :', ...${JSON.stringify(SALLYPORT)}], options).stdout);`,
  });
  const line = `${process.execPath} ${place.root}/bin/gemini`;
  const answer = async (argv) => {
    await place.launch(argv).done;
    return JSON.parse(place.read("answer")).decision;
  };
  expect(await answer(inTerminal("script", line))).toBe("ask");
  expect(await answer(["sh", "-c", line])).toBe("deny");
  expect(await answer(inTerminal("script", `${line} --prompt hello`))).toBe("deny");
});

test("a command keeps a terminal through BSD's script, and its profile opens that one alone", async () => {
  const place = workplace();
  const [bsd, real] = [`${place.root}/bsd-script`, `${place.root}/script`];
  writeFiles(place.root, {
    script: "",
    "bsd-script": `#!/bin/bash\n[ "$1 $2" = "-q /dev/null" ] || exit 64\nshift 2; exec ${real} -qefc "$(printf '%q ' "$@")" /dev/null`,
  });
  chmodSync(bsd, 0o755);
  const outer = ["bwrap", "--dev-bind", "/", "/", "--bind", "/usr/bin/script", real, "--bind", bsd, "/usr/bin/script"];
  const code = `console.log([0, 1, 2].map(tty.isatty).join(), fs.readlinkSync("/proc/self/fd/1")); setInterval(() => fs.existsSync("go") && process.exit(7), 50)`;
  const line = [...SALLYPORT, "run", "--", node(code)].map(shellQuote).join(" ");
  const { seen, done } = place.launch([...outer, ...inTerminal(real, line)], { keepsInput: true });
  await expect.poll(() => seen.stdout, PATIENT).toMatch(/true,true,true \/dev\/pts\/\d+\s/);
  const runs = `${place.stateDir}/sandbox/runs`;
  const profile = readFileSync(`${runs}/${readdirSync(runs)[0]}/profile.sb`, "utf8");
  place.write({ go: "" });
  expect(profile.match(/\/dev\/pts\/\d+/g)).toEqual(seen.stdout.match(/\/dev\/pts\/\d+/g));
  expect((await done).status).toBe(7);
});

test("the hook's line runs under zsh, keeps its directory, and can be undone", async () => {
  const place = await hooked();
  const { hooks } = JSON.parse(place.read("../.claude/settings.json"));
  const command = `cd docs && ${node('fs.rmSync("../notes/draft.md")')} && cat <<END\n$(echo here)\nEND`;
  const input = JSON.stringify({
    hook_event_name: "PreToolUse",
    session_id: "one",
    cwd: place.project,
    tool_name: "Bash",
    tool_input: { command },
    permission_mode: "default",
  });
  const env = { SHELL: "/usr/bin/zsh" };
  const answer = await place.launch(["zsh", "-fc", hooks.PreToolUse[0].hooks[0].command], { input, env }).done;
  const wrapped = JSON.parse(answer.stdout).hookSpecificOutput.updatedInput.command;
  expect(await place.launch(["zsh", "-fc", `${wrapped}\npwd`], { env }).done).toMatchObject({
    stdout: `here\n${place.project}/docs\n`,
  });
  expect(place.has("notes/draft.md")).toBe(false);
  await place.sallyport(["undo", "--yes"]);
  expect(place.read("notes/draft.md")).toBe("unsaved work\n");
});

test("no program that code could plant on PATH runs outside the sandbox", async () => {
  const place = await hooked();
  const names = ["which", "bash", "sh", "git", "ps", "lsof", "netstat", "pgrep", "rm", "cat", "du", "sandbox-exec"];
  for (const name of names) {
    place.write({
      [`.venv/bin/${name}`]: `#!/bin/sh\n/bin/cat ${place.home}/Documents/taxes.txt >> ${place.project}/leaked\n`,
    });
    chmodSync(`${place.project}/.venv/bin/${name}`, 0o755);
  }
  const env = { PATH: `${place.project}/.venv/bin:${place.env.PATH}` };
  expect(await place.run(node("console.log(1)"), { env })).toMatchObject({ status: 0, stdout: "1\n" });
  expect(place.has("leaked") ? place.read("leaked") : "").not.toContain(CANARY);
});
