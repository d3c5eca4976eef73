// Builds dist/. What starts on every tool call is one self-contained CommonJS file each; the rest is split ESM.

import { createHash } from "node:crypto";
import { chmodSync, copyFileSync, cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { buildInbox } from "./build-inbox.mjs";
import { writeNotices } from "./build-notices.mjs";
import { buildPreload } from "./build-preload.mjs";
import { writeSchema } from "./build-schema.mjs";
import { writeSpecs } from "./build-specs.mjs";

const { version, dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

function sourceHash() {
  const hash = createHash("sha256").update(version);
  for (const entry of readdirSync("src", { recursive: true, withFileTypes: true })) {
    if (entry.isFile()) hash.update(readFileSync(`${entry.parentPath}/${entry.name}`));
  }
  return hash.digest("hex").slice(0, 16);
}

const constants = {
  SALLYPORT_VERSION: JSON.stringify(version),
  SALLYPORT_BUILD: JSON.stringify(sourceHash()),
};
const common = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  outdir: "dist",
  logLevel: "warning",
  metafile: true,
};

/** Every verdict needs these, and they load several times faster as one file. */
const BUNDLED = ["unbash", "picomatch", "ignore"];

/** Leaves out the modules whose imports match, each for the bundle of its name. */
const apart = (filter) => ({
  name: "apart",
  setup(build) {
    build.onResolve({ filter }, ({ path }) => ({ path: `./${basename(path, ".js")}.cjs`, external: true }));
  },
});

/** jsonc-parser does not say that its modules can be left out, and its formatter builds 1,200 strings on import. */
const withoutFormatter = {
  name: "without-formatter",
  setup(build) {
    build.onResolve({ filter: /^\.\/(?:impl\/)?(?:format|string-intern)$/ }, ({ path, resolveDir }) =>
      resolveDir.includes("/jsonc-parser/") ? { path: join(resolveDir, `${path}.js`), sideEffects: false } : undefined,
    );
  },
};

const selfContained = {
  ...common,
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  minify: true,
  mainFields: ["module", "main"],
  external: ["@photostructure/sqlite", "yaml", "ws", "proxy-chain"],
  define: { ...constants, "import.meta.dirname": "__dirname" },
  supported: { "dynamic-import": false },
};

rmSync("dist", { recursive: true, force: true });
const results = await Promise.all([
  buildInbox(),
  // Whichever Node a project uses loads these.
  build({
    ...common,
    entryPoints: { fetch: "src/sandbox/clients/fetch-entry.ts", "macos-node": "src/sandbox/macos/hooks/node-entry.ts" },
    target: "node10",
    bundle: false,
    format: "cjs",
    outExtension: { ".js": ".cjs" },
  }),
  build({
    ...common,
    entryPoints: { sallyport: "src/cli/launcher.ts" },
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    banner: { js: "#!/usr/bin/env node" },
    define: { ...constants, "import.meta.dirname": "__dirname" },
  }),
  build({
    ...selfContained,
    entryPoints: {
      hook: "src/hook/cold-entry.ts",
      resident: "src/hook/resident/resident-entry.ts",
      "policy-compiler": "src/policy/load/policy-compiler.ts",
      wrapper: "src/cli/wrapper-launcher.ts",
      seatbelt: "src/sandbox/macos/seatbelt.ts",
      attendant: "src/sandbox/macos/attendant-entry.ts",
      take: "src/undo/take.ts",
      connection: "src/hook/connection-entry.ts",
      runner: "src/hook/runner/runner-entry.ts",
      mask: "src/sandbox/mask-entry.ts",
      "fetch-agent": "src/sandbox/clients/fetch-agent.ts",
      git: "src/cli/git-launcher.ts",
      "git-client": "src/sandbox/git-view/client-entry.ts",
    },
    // A policy is compiled only when its file has changed.
    plugins: [apart(/\/policy-compiler\.js$/), withoutFormatter],
  }),
  build({
    ...selfContained,
    entryPoints: { "wrapper-main": "src/sandbox/wrapper-entry.ts", "git-main": "src/sandbox/git/entry.ts" },
    // On Linux the helper does the work of these, which would make the wrapper four times the size.
    plugins: [apart(/\/(?:seatbelt|undo\/take|policy-compiler)\.js$/)],
  }),
  build({
    ...common,
    entryPoints: {
      cli: "src/cli/main.ts",
      index: "src/index.ts",
      "vercel-ai": "src/library/sdk/vercel-ai.ts",
      "openai-agents": "src/library/sdk/openai-agents.ts",
      "claude-agent-sdk": "src/library/sdk/claude-agent-sdk.ts",
      "sandbox-helper": "src/sandbox/helper-entry.ts",
      "opencode-plugin": "src/hosts/opencode/plugin-entry.ts",
      "pi-extension": "src/hosts/pi/extension-entry.ts",
    },
    format: "esm",
    splitting: true,
    external: [
      ...Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
      ...Object.keys(peerDependencies),
    ],
    define: constants,
  }),
]);
buildPreload();
await Promise.all([writeSchema(), writeSpecs()]);
writeNotices(results.map(({ metafile }) => metafile));
copyFileSync("src/hook/resident/hook-client.sh", "dist/hook-client.sh");
copyFileSync("src/hook/launch.sh", "dist/launch.sh");
copyFileSync("src/sandbox/wrapper.sh", "dist/wrapper.sh");
cpSync("src/sandbox/macos/hooks", "dist/macos", { recursive: true, filter: (path) => !path.endsWith(".ts") });
chmodSync("dist/sallyport.cjs", 0o755);
