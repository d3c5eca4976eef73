import { existsSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { makeScratch } from "../tests/support/scratch.js";
import { run } from "./timing.mjs";

const ROOT = resolve(import.meta.dirname, "..");

export const PEER = join(ROOT, "node_modules/cc-safety-net/dist/bin/cc-safety-net.js");

/** A line of the length and shape that agents most often send. */
export const USUAL = "git status --short && grep -n export src/app.ts | head -20";

export const payloadOf = (scratch, command = USUAL) =>
  JSON.stringify({
    session_id: "bench",
    cwd: scratch.project,
    permission_mode: "default",
    hook_event_name: "PreToolUse",
    tool_name: "Bash",
    tool_input: { command },
    tool_use_id: "toolu_bench",
  });

/** A scratch home in which `init` has run. `installed` makes a call as Claude Code would, `cold` without the client. */
export function guardedScratch() {
  const scratch = makeScratch();
  const env = { ...scratch.env, CLAUDE_PROJECT_DIR: scratch.project };
  scratch.sallyport(["init", "claude-code"]);
  const settings = JSON.parse(readFileSync(join(scratch.home, ".claude/settings.json"), "utf8"));
  const [{ command: hook }] = settings.hooks.PreToolUse[0].hooks;
  const call = (program, args, command) => {
    const { stdout } = run(program, args, { cwd: scratch.project, env, input: payloadOf(scratch, command) });
    if (!stdout.includes('"allow"')) throw new Error(`the hook did not allow the call: ${stdout}`);
  };
  const residentFile = join(scratch.stateDir, "resident");
  const installed = (command) => call("/bin/sh", ["-c", hook], command);
  return {
    ...scratch,
    env,
    residentFile,
    installed,
    cold: (command) => call(process.execPath, [join(ROOT, "dist/sallyport.cjs"), "hook", "claude-code"], command),
    /** Starts the resident process, and gives it the calls that a working one has long had. */
    async warm() {
      installed();
      for (let waited = 0; !existsSync(residentFile); waited++) {
        if (waited > 200) throw new Error("the resident process did not start");
        await new Promise((done) => setTimeout(done, 50));
      }
      for (let count = 0; count < 100; count++) installed();
    },
    remove() {
      rmSync(residentFile, { force: true });
      scratch.remove();
    },
  };
}

/** The real agent commands beside the checkout, or the file that BENCH_CORPUS names: JSON lines of `{command}`. */
export function corpusCommands(scratch) {
  const file = process.env.BENCH_CORPUS ?? join(ROOT, "../shared/corpus/commands.jsonl");
  if (!existsSync(file)) return undefined;
  const lines = readFileSync(file, "utf8").replaceAll("/home/dev", scratch.home).trim().split("\n");
  return lines.map((line) => JSON.parse(line).command);
}

/** Loads the source's own modules, to fill a store faster than the command line could. */
export async function loadSource(scratch, paths) {
  const outfile = join(scratch.root, "source.mjs");
  buildSync({
    stdin: { resolveDir: join(ROOT, "src"), contents: paths.map((path) => `export * from "./${path}.js";`).join("\n") },
    bundle: true,
    platform: "node",
    format: "esm",
    define: { "import.meta.dirname": JSON.stringify(join(ROOT, "src/model")) },
    outfile,
  });
  return import(pathToFileURL(outfile));
}
