import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { holdsRawBytes } from "../../src/model/raw-bytes.js";
import { shellQuote, visible } from "../../src/model/text.js";
import { canonical, decode, encode } from "../../src/platform/bytes.js";

const EDGES = [
  0x27, 0x41, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xb3, 0xbd, 0xbf, 0xc0, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5,
];
const names = fc.array(fc.constantFrom(...EDGES), { maxLength: 12 }).map((bytes) => Buffer.from(bytes));

test("any bytes survive being text", () =>
  fc.assert(
    fc.property(names, (bytes) => encode(decode(bytes)).equals(bytes)),
    { numRuns: 20_000 },
  ));

test("characters beside a raw byte stay as they are, even one whose second half is in the raw range", () => {
  expect(decode(Buffer.concat([Buffer.from("é💩\uFFFD"), Buffer.of(0xe9)]))).toBe("é💩\uFFFD\udce9");
  expect(holdsRawBytes("💩")).toBe(false);
  expect(canonical("\udcc3\udca9\udce9")).toBe("é\udce9");
});

test("a raw byte is shown by its value, and quoted so that a shell gets it", () => {
  expect(visible("caf\udce9 \ud800")).toBe("caf\\xe9 \\u{d800}");
  const name = "\udcffit's é\udce9\udce91 $x\n";
  expect(execFileSync("sh", ["-c", `printf %s ${shellQuote(name)}`])).toEqual(encode(name));
});
