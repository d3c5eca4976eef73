// Writes dist/specs.txt, which src/programs/lookup.ts reads.
import { writeFileSync } from "node:fs";
import { importSource } from "./import-source.mjs";

export async function writeSpecs() {
  const { families, spellingsOf } = await importSource("programs/specs/index.ts", "programs/names.ts");
  let [index, lines, bytes] = ["", "", 0];
  for (const spec of families.flat()) {
    const line = `${JSON.stringify(spec)}\n`;
    index += ` ${spellingsOf(spec.program).join(" ")} \t${bytes}\t`;
    lines += line;
    bytes += Buffer.byteLength(line);
  }
  writeFileSync("dist/specs.txt", `${index}\n${lines}`);
}
