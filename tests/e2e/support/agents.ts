import { execFile, spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { writeFiles } from "../../support/scratch.js";

const PORT = 8787;
const URL = `http://127.0.0.1:${PORT}`;
const PLATFORM = `${process.platform}-${process.arch}`;

export const PROMPT = "Begin the test";

const installed = (path) => resolve(import.meta.dirname, "../node_modules", path);

/** Qwen Code, pi and `ai` 7 need Node 22 or later. */
export const NODE = process.env.AGENT_NODE ?? process.execPath;

const OPENCODE_PLUGIN = { dependencies: { "@opencode-ai/plugin": "1.19.5" } };

/** How to point each real CLI at the mock model, and what its shell tool is called on the wire. */
export const AGENTS = {
  "claude-code": {
    program: installed(`@anthropic-ai/claude-code-${PLATFORM}/claude`),
    args: ["-p", PROMPT, "--permission-mode", "default"],
    env: { ANTHROPIC_BASE_URL: URL, ANTHROPIC_AUTH_TOKEN: "dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    files: {},
    shell: (command, more = {}) => ({ name: "Bash", input: { command, ...more } }),
  },
  codex: {
    program: installed(".bin/codex"),
    args: ["exec", "-s", "workspace-write", PROMPT],
    env: { MOCK_KEY: "dummy" },
    files: {
      ".codex/config.toml": `model = "gpt-5.5"
model_provider = "mock"

[model_providers.mock]
name = "mock"
base_url = "${URL}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
`,
    },
    shell: (cmd, more = {}) => ({ name: "exec_command", input: { cmd, yield_time_ms: 30_000, ...more } }),
  },
  "gemini-cli": {
    program: installed(".bin/gemini"),
    args: ["-m", "gemini-2.5-flash", "--yolo", "-p", PROMPT],
    env: { GEMINI_API_KEY: "dummy", GOOGLE_GEMINI_BASE_URL: URL, GEMINI_CLI_TRUST_WORKSPACE: "true" },
    files: {
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
    },
    shell: (command, more = {}) => ({ name: "run_shell_command", input: { command, ...more } }),
  },
  opencode: {
    program: installed(`opencode-${PLATFORM}/bin/opencode`),
    args: ["run", PROMPT],
    env: {
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    },
    files: {
      ".config/opencode/opencode.json": JSON.stringify({
        model: "mock/m",
        provider: {
          mock: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${URL}/v1`, apiKey: "dummy" },
            models: { m: {} },
          },
        },
      }),
      // Without these, opencode waits for the registry as soon as there is a plugin.
      ".config/opencode/node_modules/.keep": "",
      ".config/opencode/package.json": JSON.stringify(OPENCODE_PLUGIN),
      ".config/opencode/package-lock.json": JSON.stringify({ lockfileVersion: 3, packages: { "": OPENCODE_PLUGIN } }),
    },
    shell: (command, more = {}) => ({ name: "bash", input: { command, ...more } }),
  },
  copilot: {
    program: installed(`@github/copilot-${PLATFORM}/copilot`),
    args: ["-p", PROMPT, "--allow-all"],
    env: { COPILOT_OFFLINE: "true", COPILOT_PROVIDER_BASE_URL: `${URL}/v1`, COPILOT_MODEL: "m" },
    files: {},
    shell: (command, more = {}) => ({
      name: "bash",
      input: { command, description: "Run", initial_wait: 120, ...more },
    }),
  },
  "qwen-code": {
    program: [NODE, installed(".bin/qwen")],
    args: ["--yolo", "-p", PROMPT],
    env: { OPENAI_API_KEY: "dummy", OPENAI_BASE_URL: `${URL}/v1`, OPENAI_MODEL: "m" },
    files: {
      ".qwen/settings.json": JSON.stringify({
        security: { auth: { selectedType: "openai" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
        // Its memory is written by a further agent, to which the mock model would give the same calls.
        memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
      }),
    },
    shell: (command, more = {}) => ({ name: "run_shell_command", input: { command, is_background: false, ...more } }),
  },
  pi: {
    program: [NODE, installed(".bin/pi")],
    args: ["--model", "mock/m", "--tools", "read,bash,edit,write,grep,find,ls", "-p", PROMPT],
    env: { PI_OFFLINE: "1" },
    files: {
      ".pi/agent/models.json": JSON.stringify({
        providers: {
          mock: { baseUrl: `${URL}/v1`, api: "openai-completions", apiKey: "dummy", models: [{ id: "m" }] },
        },
      }),
    },
    shell: (command, more = {}) => ({ name: "bash", input: { command, ...more } }),
  },
};

export const configure = (scratch, host) => writeFiles(scratch.home, AGENTS[host].files);

function launchOf(scratch, host, calls, options) {
  const agent = AGENTS[host];
  const TMPDIR = join(scratch.root, "tmp");
  mkdirSync(TMPDIR, { recursive: true });
  const job = {
    ...options,
    argv: [...(options.through ?? []), ...[agent.program].flat(), ...(options.args ?? agent.args)],
    cwd: scratch.project,
    env: { ...scratch.env, TMPDIR, TERM: "xterm-256color", SHELL: "/bin/bash", ...agent.env, ...options.env },
    port: PORT,
    calls,
  };
  const namespace = process.getuid() === 0 ? ["--net"] : ["--net", "--map-root-user"];
  const args = [...namespace, process.execPath, join(import.meta.dirname, "inside.mjs")];
  return { args, input: JSON.stringify(job), env: { PATH: process.env.PATH }, maxBuffer: 2 ** 28 };
}

/**
 * Runs a real CLI with an empty environment and no network but a loopback of its own, where the mock model makes
 * `calls`. With a `dialogue` it runs on a terminal. `through` is a command that goes on to start it.
 */
export function drive(scratch, host, calls, options = {}) {
  const { args, ...settings } = launchOf(scratch, host, calls, options);
  const run = spawnSync("unshare", args, { ...settings, encoding: "utf8" });
  if (run.status !== 0) throw new Error(`${host} could not be driven: ${run.error ?? run.stderr}`);
  return JSON.parse(run.stdout);
}

/** As `drive`, for a test that must act while the agent runs. */
export async function driveMeanwhile(scratch, host, calls, options = {}) {
  const { args, input, ...settings } = launchOf(scratch, host, calls, options);
  const run = promisify(execFile)("unshare", args, settings);
  run.child.stdin.end(input);
  return JSON.parse((await run).stdout);
}
