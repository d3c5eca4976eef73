import { join } from "node:path";
import { expect, test } from "vitest";
import { HOSTS } from "../../src/hosts/list.js";
import { useHook } from "./harness.js";

const world = useHook("claude-code");

/** The files that may be written unasked at the highest tier. */
async function unprotected(files, env = {}) {
  world.policy({ tier: "full-access" });
  const open = [];
  for (const file_path of files) {
    if ((await world.call(["Write", { file_path, content: "" }], {}, { env })).decision !== "ask") open.push(file_path);
  }
  return open;
}

const filesOfHosts = (env) =>
  HOSTS.flatMap((host) => [
    host.installer.file(env),
    ...(host.trust ? [host.trust.file(env)] : []),
    ...host.servers({ home: world.home, root: world.project }, env).map(([file]) => file),
  ]);

test("each host's hook and server lists are protected, wherever a variable has moved them", async () => {
  const variables = [
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "PI_CODING_AGENT_DIR",
    "QWEN_HOME",
    "XDG_CONFIG_HOME",
  ];
  const moved = Object.fromEntries(variables.map((name) => [name, join(world.project, "moved", name)]));
  expect(await unprotected(["mine.json"], { OPENCODE_CONFIG: "mine.json" })).toEqual([]);
  expect(await unprotected(filesOfHosts(world.env))).toEqual([]);
  expect(await unprotected(filesOfHosts({ ...world.env, ...moved }), moved)).toEqual([]);
});

test("so is every other file that switches hooks off or declares some, and not its neighbours", async () => {
  const switches = [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".github/extensions/mine/extension.mjs",
    ".claude/skills/mine/SKILL.md",
    ".claude/agents/mine.md",
    ".qwen/skills/mine/SKILL.md",
    ".pi/settings.json",
    ".pi/extensions/mine.ts",
    ".vscode/settings.json",
    "tools/all of it.code-workspace",
    ".agents/skills/mine/SKILL.md",
    ".codex/agents/mine.toml",
    ".gemini/agents/mine.md",
    ".gemini/commands/mine.toml",
    "tui.json",
    ...["jiti/extensions-sallyport.1.mjs", "node-compile-cache/v24/1", ".bun-0-1.so"].map((name) => `/tmp/${name}`),
    ".opencode/tui.jsonc",
    ".opencode/node_modules/@opencode-ai/plugin/dist/index.js",
    ...[".claude/session-env/1/hook-0.sh", ".claude/shell-snapshots/1.sh", ".codex/shell_snapshots/1.sh"].map(
      world.inHome,
    ),
    world.inHome(".config/Code - Insiders/User/profiles/1/settings.json"),
    ...[".copilot/settings.json", ".pi/agent/settings.json", ".qwen/extensions/mine/a.json"].map(world.inHome),
  ];
  const neighbours = [
    "/tmp/jiti.txt",
    "/tmp/clone/jiti/a.ts",
    "jiti/a.ts",
    ".github/workflows/ci.yml",
    ".github/copilot-instructions.md",
    ".vscode/extensions.json",
  ];
  expect(await unprotected([...switches, ...neighbours])).toEqual(neighbours);
});
