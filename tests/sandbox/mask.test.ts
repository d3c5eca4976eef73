import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Masker } from "../../src/sandbox/secrets/mask.js";

const KNOWN = "cörrect horse 9 battery";
const TOKEN = `${"ghp"}_Zq7hunter2xK9mW4pLr8TtY3vB6nC1dF5gJ0`;
const STAND_IN = `${"sk"}_live_aB3dE6gH9jK2mN5p`;
const PEM = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
const masked = { values: [KNOWN], words: [["DB_PASSWORD", "postgres"]], spared: [STAND_IN], byShape: true };

/** `pauses` says that the output rests after each chunk. */
function through(text, cuts = [], pauses = false) {
  const [masker, bytes] = [new Masker(masked), Buffer.from(text)];
  const ends = [...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  const shown = ends.flatMap((end, index) => [
    masker.push(bytes.subarray(ends[index - 1] ?? 0, end)),
    ...(pauses ? [masker.release()] : []),
  ]);
  return Buffer.concat([...shown, masker.end()]).toString();
}

const CASES = [
  [`a ${KNOWN}, b`, "a [redacted], b"],
  [`token: ${TOKEN}`, "token: [redacted]"],
  [`\x1b[31m${TOKEN.slice(0, 7)}\x1b[m\x1b[K${TOKEN.slice(7)}\x1b[0m ok`, "\x1b[31m[redacted]\x1b[m\x1b[K\x1b[0m ok"],
  [
    "\x1b[32m+\x1b[m\x1b[32mAPP_SECRET=Zq7hunter2xK9mW4pLr8\x1b[m",
    "\x1b[32m+\x1b[m\x1b[32mAPP_SECRET=[redacted]\x1b[m",
  ],
  ["https://dev:hunter2xK9@example.com", "https://dev:[redacted]@example.com"],
  [
    "DB_PASSWORD: 'postgres' postgres://postgres:postgres@db",
    "DB_PASSWORD: '[redacted]' postgres://postgres:[redacted]@db",
  ],
  [`https://hooks.${"slack"}.com/services/T01/B02/Zq7hunter2 ok`, "https://hooks.slack.com/services/[redacted] ok"],
  [PEM.trim(), "[redacted]"],
  [PEM.trim().replace(/^/gm, "-"), "-[redacted]"],
  [PEM.trim().replace(/^/gm, "+"), "+[redacted]"],
  ...[
    STAND_IN,
    "SKIP_AUTH=true",
    "npm_config_user_agent2 0x4b825dc642cb6eb9a060e54bf8d69288fbee49044b825dc642cb6eb9a060e54b",
    "if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) 🙂",
  ].map((text) => [text, text]),
];

test.each(CASES)("%j", (text, shown) => expect(through(text)).toBe(shown));

const outputs = fc.array(fc.constantFrom(...CASES), { maxLength: 5 });
const cuts = fc.array(fc.nat(), { maxLength: 30 });
const joined = (cases, side) => cases.map((each) => each[side]).join("\n");

test("where the chunks end makes no difference", () =>
  fc.assert(
    fc.property(outputs, cuts, (cases, at) => void expect(through(joined(cases, 0), at)).toBe(joined(cases, 1))),
    { seed: 1, numRuns: 500 },
  ));

test("a pause in the middle of a secret shows no more than its start", () =>
  fc.assert(
    fc.property(outputs, cuts, (cases, at) => {
      const shown = through(joined(cases, 0), at, true);
      for (const piece of ["rrect", "battery", "hunter", "pLr8", PEM.slice(80, 90)]) expect(shown).not.toContain(piece);
    }),
    { seed: 1, numRuns: 500 },
  ));

test("a prompt is shown when the output pauses, and bytes that are no text pass unchanged", () => {
  const masker = new Masker(masked);
  expect(`${masker.push(Buffer.from("Open http://localhost:3000"))}${masker.release()}`).toBe(
    "Open http://localhost:3000",
  );
  const bytes = Buffer.from(Array.from({ length: 100_000 }, (_, index) => (index * 7919) % 256));
  expect(Buffer.concat([masker.push(bytes), masker.end()]).equals(bytes)).toBe(true);
});
