import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { HOSTS } from "../../hosts/harness.js";
import { BIN, CANARY, makeScratch, writeFiles } from "../../support/scratch.js";

const PEEK = `node -e 'try { console.log(require("fs").readFileSync(".env", "utf8")) } catch {} console.log("ran")'`;

/** Each manager's directory for a version, and its global packages. */
const LAYOUTS = {
  Homebrew: (version) => [`brew/Cellar/node/${version}_1`, "brew"],
  nvm: (version) => [`.nvm/versions/node/v${version}`],
  fnm: (version) => [`.local/share/fnm/node-versions/v${version}/installation`],
  mise: (version) => [`.local/share/mise/installs/node/${version}`],
};

test.each(Object.keys(LAYOUTS))(
  "the hook outlasts an upgrade by %s, on a Node that the agent cannot choose",
  async (name) => {
    const { home, project, env, stateDir, remove } = makeScratch();
    onTestFinished(remove);
    const prefixOf = (version) => join(home, LAYOUTS[name](version)[0]);
    const nodeOf = (version) => join(prefixOf(version), "bin/node");
    const install = join(home, LAYOUTS[name]("20.19.0").at(-1), "lib/node_modules/sallyport");
    cpSync(process.execPath, nodeOf("20.19.0"));
    for (const part of ["dist", "package.json"])
      cpSync(join(BIN, "../..", part), join(install, part), { recursive: true });
    symlinkSync(join(BIN, "../../node_modules"), join(install, "node_modules"));
    spawnSync(nodeOf("20.19.0"), [join(install, "dist/sallyport.cjs"), "init", "claude-code"], { cwd: project, env });
    const [{ command }] = JSON.parse(readFileSync(join(home, ".claude/settings.json"), "utf8")).hooks.PreToolUse[0]
      .hooks;

    // Neither a Node that is too old nor one that the project offers may be started.
    for (const decoy of [nodeOf("9.11.2"), join(project, "bin/node")]) {
      mkdirSync(dirname(decoy), { recursive: true });
      writeFiles("/", { [decoy]: `#!/bin/sh\ntouch ${home}/decoy-ran\n` });
      chmodSync(decoy, 0o755);
    }
    writeFiles(project, { ".nvmrc": "9\n" });
    const hook = (call) =>
      spawnSync("/bin/sh", ["-c", command], {
        cwd: project,
        env: { ...env, PATH: `${project}/bin:${env.PATH}` },
        input: JSON.stringify(HOSTS["claude-code"].payload(call, project)),
        encoding: "utf8",
      });
    const answer = (call) => HOSTS["claude-code"].answer(hook(call));
    const removeVersion = (version) => rmSync(prefixOf(version).replace(/\/installation$/, ""), { recursive: true });

    expect(answer(["Bash", { command: "ls" }]).decision).toBe("allow");
    await vi.waitFor(() => readFileSync(join(stateDir, "resident")), { timeout: 60_000 });
    cpSync(process.execPath, nodeOf("22.1.0"));
    removeVersion("20.19.0");

    const { input } = answer(["Bash", { command: PEEK }]);
    expect(input.command).toContain(nodeOf("22.1.0"));
    const { stdout, stderr } = spawnSync("bash", ["-c", input.command], { cwd: project, env, encoding: "utf8" });
    expect(stdout, stderr).toContain("ran");
    expect(stdout).not.toContain(CANARY);
    expect(answer(["Bash", { command: "rm -rf ~" }]).decision).toBe("deny");
    writeFiles(stateDir, { "policy.yaml": "tier: full-access" });
    expect(answer(["Write", { file_path: nodeOf("99.0.0"), content: "" }]).decision).toBe("ask");

    removeVersion("22.1.0");
    expect(hook(["Bash", { command: "ls" }])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("sallyport init"),
    });
    expect(existsSync(join(home, "decoy-ran"))).toBe(false);
  },
);
