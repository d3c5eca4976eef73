import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CANARY } from "../../support/scratch.js";
import { hooked, PATIENT, USERS, unseen } from "../hooked.js";
import { helpersOf } from "./harness.js";

/** Starts contained code that does `first`, waits until `go` is called, and then does `last`. */
async function pause(place, first, last = "true", { name = "go", form = (code) => code, ...options } = {}) {
  const script = `${first}; echo up; until [ -e dist/${name} ]; do sleep 0.05; done; ${last}`;
  const running = await place.startBash(form(unseen(script)), options);
  await expect.poll(() => running.seen.stdout, PATIENT).toContain("up\n");
  const go = () => {
    place.write({ [`dist/${name}`]: "" });
    return running.done;
  };
  return { ...running, go };
}

describe.each(USERS)("as $name", (user) => {
  test("what code staged does not replace what the user has committed meanwhile", async () => {
    const place = await hooked(user);
    const code = await pause(place, "git add -A");
    await place.byHand("echo 3 > src/app.ts && git commit -qam Mine");
    expect((await code.go()).stderr).toContain("src/app.ts was staged or committed outside it meanwhile");
    expect(place.git("status", "--short")).toBe("A  notes/draft.md\n");
  });

  test.each([
    ["beside a commit", (code) => `set -e; ${code}; git commit -qm New`],
    [
      "with leave to write history",
      (code) => `sallyport run --with 'write_file(.git/HEAD)' -- ${JSON.stringify(code)}`,
    ],
  ])("a hidden file is never marked in the real index, %s", async (_, form) => {
    const place = await hooked(user);
    place.write({ "a.key": CANARY });
    place.git("add", "a.key");
    const code = await pause(place, "git add -A", "true", { form, approve: true });
    expect(place.git("ls-files", "-v", "a.key")).toBe("H a.key\n");
    expect(await code.go()).toMatchObject({ status: 0 });
    expect(place.git("ls-files", "-v", "a.key", "notes")).toBe("H a.key\nH notes/draft.md\n");
  });

  test("no directory stands where a file belongs, and a new file that needs trust stays", async () => {
    const place = await hooked(user);
    place.write({ "a.yaml": "a: 1\n" });
    const code = await pause(place, "cat *.yaml");
    expect([".envrc", ".mcp.json", "sallyport.yaml"].filter(place.has)).toEqual([]);
    await place.byHand("echo 'use node' > .envrc; echo 'tier: full-access' > sallyport.yaml");
    const { all, message } = await code.go();
    expect(all).toMatch(/^a: 1\nup\n.*\.envrc appeared/s);
    expect(message).toContain("sallyport.yaml appeared");
    expect(place.read(".envrc")).toBe("use node\n");
    expect((await place.bash("cat ~/Documents/taxes.txt")).decision).toBe("ask");
  });

  test("a new .mcp.json goes while the code still runs, and the person can bring it back for good", async () => {
    const place = await hooked(user);
    const server = await pause(place, "true", "true", { name: "later" });
    const code = await pause(place, "echo '{}' > .mcp.json");
    await expect.poll(() => place.has(".mcp.json"), PATIENT).toBe(false);
    const { message } = await code.go();
    expect(await place.byHand(/bring it back with: (.*)/.exec(message)[1])).toMatchObject({ status: 0 });
    await server.go();
    expect(place.read(".mcp.json")).toBe("{}\n");
  });

  test("the sweep happens after the helper was killed", async () => {
    const place = await hooked(user);
    const code = await pause(place, "mkdir -p src/.vscode; echo '{}' > src/.vscode/tasks.json");
    const [helper] = helpersOf(place);
    process.kill(Number(helper), "SIGKILL");
    expect((await code.go()).stderr).toContain("removed src/.vscode/tasks.json");
    expect(place.has("src/.vscode/tasks.json")).toBe(false);
  });

  test("and so it does in a worktree inside its bare repository", async () => {
    const place = await hooked(user);
    await place.byHand("cd ..; git clone -q --bare project app.git; git -C app.git worktree add -q main");
    const cwd = join(place.project, "../app.git/main");
    const here = { cwd, env: { CLAUDE_PROJECT_DIR: cwd } };
    const code = await pause(place, "mkdir -p src/.vscode; echo '{}' > src/.vscode/tasks.json", "true", here);
    process.kill(Number(helpersOf(place)[0]), "SIGKILL");
    await code.done;
    expect(place.has(`${cwd}/src/.vscode/tasks.json`)).toBe(false);
  });

  test("two runs share a file that did not exist, and the first to end does not take it away", async () => {
    const place = await hooked(user);
    place.policy({ rules: { allow: ["write_file(~/report.txt)", "write_file(~/unused.txt)"] } });
    const first = await pause(place, "true");
    const second = await pause(place, "true", "echo kept > ~/report.txt", { name: "later" });
    await first.go();
    expect(await second.go()).toMatchObject({ status: 0 });
    expect(place.read(join(place.home, "report.txt"))).toBe("kept\n");
    expect(place.has("../unused.txt")).toBe(false);
  });

  test("the directory that core.hooksPath names is protected, in a nested repository too", async () => {
    const place = await hooked(user);
    place.git("init", "-q", "libs/inner");
    for (const root of [".", "libs/inner"]) {
      place.git("-C", root, "config", "core.hooksPath", ".husky/_");
      place.write({ [`${root}/.husky/_/pre-commit`]: "true\n" });
    }
    const attempts = [
      "echo x >> .husky/_/pre-commit",
      "echo x > .husky/_/pre-push",
      "mv .husky old",
      "echo x >> libs/inner/.husky/_/pre-commit",
    ];
    expect((await place.bash(unseen(attempts.map((each) => `${each} && echo worked`).join("\n")))).stdout).toBe("");
    expect((await place.bash("echo x >> .husky/_/pre-commit")).decision).toBe("ask");
    expect((await place.writeTool(".husky/_/post-commit", "")).decision).toBe("ask");
    place.git("config", "core.hooksPath", "absent/hooks");
    await place.bash(unseen("mkdir -p absent/hooks; echo x > absent/hooks/pre-commit"));
    expect(place.has("absent/hooks/pre-commit")).toBe(false);
  });
});
