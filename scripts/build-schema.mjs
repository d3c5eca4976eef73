// Writes dist/policy.schema.json from the very schemas that check a policy.
import { rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { toJsonSchema } from "@valibot/to-json-schema";
import { buildSync } from "esbuild";
import * as v from "valibot";

export async function writeSchema() {
  const outfile = resolve("dist/schemas.mjs");
  const contents = 'export * from "./policy/schema.js"; export * from "./programs/schema.js";';
  buildSync({
    stdin: { contents, resolveDir: "src" },
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    outfile,
  });
  const { policySchema, programSpecSchema } = await import(pathToFileURL(outfile));
  rmSync(outfile);

  const whole = v.strictObject({ ...policySchema.entries, programs: v.nullish(v.array(programSpecSchema)) });
  const schema = { title: "Sallyport policy", ...toJsonSchema(whole, { errorMode: "ignore" }) };
  writeFileSync("dist/policy.schema.json", `${JSON.stringify(schema, null, 1)}\n`);
}
