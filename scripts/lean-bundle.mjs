// esbuild plugins that keep start-up work out of the bundles that run on every tool call.
import { buildSync } from "esbuild";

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

async function loadSpecs() {
  const contents = 'export * from "./specs/index.js"; export * from "./names.js";';
  const [{ text }] = buildSync({
    stdin: { contents, resolveDir: "src/programs" },
    bundle: true,
    format: "esm",
    write: false,
  }).outputFiles;
  return import(`data:text/javascript;base64,${Buffer.from(text).toString("base64")}`);
}

/** Specs are data, so they are shipped as JSON text, and only the one that is looked up is ever built. */
const specsAsText = {
  name: "specs-as-text",
  setup(build) {
    build.onLoad({ filter: /programs\/lookup\.ts$/ }, async () => {
      const { families, spellingsOf } = await loadSpecs();
      const lines = families
        .flat()
        .map((spec) => `\t${spellingsOf(spec.program).join("\t")}\t\r${JSON.stringify(spec)}\n`);
      const table = lines
        .join("")
        .replace(/[^\0-\x7f]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
      const contents = String.raw`
        const table = ${JSON.stringify(table)};
        export function builtInNamed(name) {
          const at = /\s/.test(name) ? -1 : table.indexOf("\t" + name + "\t");
          return at < 0 ? undefined : JSON.parse(table.slice(table.indexOf("\r", at), table.indexOf("\n", at)));
        }`;
      return { contents };
    });
  },
};

export const leanPlugins = [unusedTables, specsAsText];
