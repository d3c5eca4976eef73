// Writes dist/specs.txt, which src/programs/lookup.ts reads.
import { writeFileSync } from "node:fs";
import { importSource } from "./import-source.mjs";

export async function writeSpecs() {
  const { families, spellingsOf } = await importSource("programs/specs/index.ts", "programs/names.ts");
  const lines = families.flat().map((spec) => ` ${spellingsOf(spec.program).join(" ")} \t${JSON.stringify(spec)}`);
  writeFileSync("dist/specs.txt", lines.join("\n"));
}
