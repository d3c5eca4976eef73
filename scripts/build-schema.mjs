// Writes dist/policy.schema.json from the very schemas that check a policy.
import { writeFileSync } from "node:fs";
import { toJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { importSource } from "./import-source.mjs";

export async function writeSchema() {
  const { policySchema, programSpecSchema } = await importSource("policy/load/schema.ts", "programs/schema.ts");
  const whole = v.strictObject({ ...policySchema.entries, programs: v.nullish(v.array(programSpecSchema)) });
  const schema = { title: "Sallyport policy", ...toJsonSchema(whole, { errorMode: "ignore" }) };
  writeFileSync("dist/policy.schema.json", `${JSON.stringify(schema, null, 1)}\n`);
}
