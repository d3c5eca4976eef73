import { buildSync } from "esbuild";

/** Loads modules of `src/` into a build script, as one. */
export function importSource(...paths) {
  const contents = paths.map((path) => `export * from "./${path}";`).join("\n");
  const [{ text }] = buildSync({
    stdin: { contents, resolveDir: "src" },
    bundle: true,
    platform: "node",
    format: "esm",
    write: false,
  }).outputFiles;
  return import(`data:text/javascript;base64,${Buffer.from(text).toString("base64")}`);
}
