// The sandboxes that have no undo, as tasks that run one command in a scratch project.
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { run } from "./timing.mjs";

const fromRoot = (path) => resolve(import.meta.dirname, "..", path);

/** Its own binary, without the Node launcher. `npm ci --prefix tests/e2e` installs it. */
function findCodex() {
  const vendor = fromRoot(`tests/e2e/node_modules/@openai/codex-linux-${process.arch}/vendor`);
  return existsSync(vendor) ? join(vendor, readdirSync(vendor)[0], "bin/codex") : undefined;
}

/** Each peer runs with no network, as `apart` does alone, so that the cost of that can be taken off. */
export function peerTasks({ root, home, project }, command) {
  // sandbox-runtime leaves a socket in temp at each run, which every later sandbox of ours would have to cover.
  const options = { cwd: project, env: { PATH: process.env.PATH, HOME: home, TMPDIR: join(root, "temp") } };
  mkdirSync(options.env.TMPDIR);
  const apart = (...argv) =>
    run("bwrap", ["--unshare-user", "--unshare-net", "--dev-bind", "/", "/", ...argv], options);
  const settings = join(root, "srt.json");
  const network = { allowedDomains: [], deniedDomains: [] };
  writeFileSync(
    settings,
    JSON.stringify({ network, filesystem: { denyRead: [".env"], allowWrite: ["."], denyWrite: [] } }),
  );
  mkdirSync(join(home, ".codex"), { recursive: true });
  const [codex, srt] = [findCodex(), fromRoot("node_modules/@anthropic-ai/sandbox-runtime/dist/cli.js")];
  return {
    apart: () => apart("bash", "-c", command),
    runtime: () => apart(process.execPath, srt, "--settings", settings, "-c", command),
    ...(codex && {
      codex: () => apart(codex, "sandbox", "-c", 'sandbox_mode="workspace-write"', "--", "bash", "-c", command),
    }),
  };
}
