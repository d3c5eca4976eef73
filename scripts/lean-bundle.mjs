// esbuild plugins that keep start-up work out of the bundles that run on every tool call.

import { mkdirSync, writeFileSync } from "node:fs";
import { importSource } from "./import-source.mjs";

/** jsonc-parser builds tables for its formatter on import, even where only its parser is used. */
const unusedTables = {
  name: "unused-tables",
  setup(build) {
    build.onResolve({ filter: /string-intern/ }, ({ resolveDir }) => ({
      path: `${resolveDir}/string-intern.js`,
      sideEffects: false,
    }));
  },
};

/** These export one function each, which few calls need, and build their tables as they load. */
const loadedOnUse = {
  name: "loaded-on-use",
  setup(build) {
    build.onResolve({ filter: /^(?:picomatch|ignore)$/, namespace: "file" }, ({ path }) => ({
      path,
      namespace: "on-use",
    }));
    build.onLoad({ filter: /./, namespace: "on-use" }, ({ path }) => ({
      contents: `export default (...args) => require("${path}")(...args);`,
      resolveDir: ".",
    }));
  },
};

/** Specs are data, so they are shipped as JSON text, and only the one that is looked up is ever built. */
const specsAsText = {
  name: "specs-as-text",
  setup(build) {
    build.onLoad({ filter: /programs\/lookup\.ts$/ }, async () => {
      const { families, spellingsOf } = await importSource("programs/specs/index.ts", "programs/names.ts");
      const lines = families
        .flat()
        .map((spec) => `\t${spellingsOf(spec.program).join("\t")}\t\r${JSON.stringify(spec)}\n`);
      mkdirSync("dist", { recursive: true });
      writeFileSync("dist/programs.txt", lines.join(""));
      const contents = String.raw`
        import { readFileSync } from "node:fs";
        let table;
        export function builtInNamed(name) {
          table ??= readFileSync(__dirname + "/programs.txt");
          const at = /\s/.test(name) ? -1 : table.indexOf("\t" + name + "\t");
          return at < 0 ? undefined : JSON.parse(table.toString("utf8", table.indexOf(13, at), table.indexOf(10, at)));
        }`;
      return { contents };
    });
  },
};

/** A policy is compiled only when its file has changed, so that code is a bundle of its own. */
const compilerApart = {
  name: "compiler-apart",
  setup(build) {
    build.onResolve({ filter: /\/policy-compiler\.js$/ }, () => ({ path: "./policy-compiler.cjs", external: true }));
  },
};

export const leanPlugins = [compilerApart, loadedOnUse, unusedTables, specsAsText];
