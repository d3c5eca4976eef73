import { createPrivateKey, generateKeyPairSync } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { parse } from "dotenv";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { viewEnvFile } from "../../src/sandbox/secrets/env-file.js";
import { StandIns } from "../../src/sandbox/secrets/stand-in.js";

const stateDir = mkdtempSync(`${tmpdir()}/sallyport-test-`);
afterAll(() => rmSync(stateDir, { recursive: true }));
const view = (text, templates = []) => viewEnvFile("/app/.env", text, templates, new StandIns(stateDir));
const seen = (line) => Object.values(parse(view(line).text))[0];
const RANDOM = "Zq7hunter2xK9mW4pLr8TtY3";
const LIVE = `${"sk"}_live_${RANDOM}`;

test.each([
  "PORT=3000",
  "SKIP_AUTH=true",
  "NODE_ENV=production",
  "LOG_LEVEL=notice",
  "TOKEN_TTL=15m",
  "DB_HOST=db.internal",
  "API_URL=https://api.example.com/v1?page=2",
  "AUTH_URL=https://login.example.com/oauth",
  "DATABASE_URL=postgres://app@localhost:5432/shop",
  "DATABASE_URL=file:./dev.db",
  "VITE_TITLE='My shop'",
  `NEXT_PUBLIC_STRIPE_KEY=pk_live_${RANDOM}`,
  "export EMPTY=",
  "BASE=http://${DB_HOST}:3000/api",
  "COPY=${OTHER}",
])("%s stays real", (line) => expect(view(line)).toEqual({ text: `${line}\n`, secrets: [] }));

test.each([
  [`STRIPE_KEY=${LIVE}`, RANDOM, /^sk_live_[a-zA-Z\d]{24}$/],
  [`VITE_STRIPE=${LIVE}`, RANDOM, /^sk_live_/],
  [`PORT=${LIVE}`, RANDOM, /^sk_live_/],
  ["ANYTHING=correct horse", "horse", /^[a-z]{7} [a-z]{5}$/],
  ["PIN=4711", "4711", /^\d{4}$/],
  ["DB_PASSWORD=test", "test", /^[a-z]{8}$/],
  ["SALT=00ff17aa00ff17aa", "00ff17aa", /^[\da-f]{16}$/],
  [
    "CLIENT=0b9c5a3e-7d21-4f6b-9a10-3c5e8d7f1a22",
    "0b9c5a3e",
    /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-9[\da-f]{3}-[\da-f]{12}$/,
  ],
  ["ADMIN=someone@example.com", "someone", /^[a-z]+@[a-z]+\.[a-z]+$/],
  [
    "DATABASE_URL=postgres://postgres:postgres@db:5432/postgres",
    ":postgres@",
    /^postgres:\/\/postgres:[a-z]{8}@db:5432\/postgres$/,
  ],
  ["VITE_DB='redis://:p@ss/w0rd@cache:6379'", "w0rd", /^redis:\/\/:\w+@cache:6379$/],
  [`RPC_URL=https://rpc.example.com/v2/${RANDOM}`, RANDOM, /^https:\/\/rpc\.example\.com\/v2\/\w{24}$/],
  ["FEED=https://example.com/feed?user=1&token=letmein", "letmein", /^https:\/\/example\.com\/feed\?user=1&token=\w+$/],
  ["SENTRY_DSN=https://abcdef@sentry.example.com/42", "abcdef", /^https:\/\/\w+@sentry\.example\.com\/42$/],
  ["ALERT_WEBHOOK=https://example.com/hook/mine", "mine", /^https:\/\/example\.com\/hook\/\w+$/],
  ["JDBC_URL=jdbc:sqlserver://db;user=sa;password=letmein", "letmein", /./],
  ["TOKEN=${OTHER:-letmein}", "letmein", /^\$\{OTHER:-[a-z]+\}$/],
  ["PASSWORD='pa$sword1'", "sword1", /^\w{9}$/],
  [`ACCOUNT='{"type":"service","key":"${RANDOM}"}'`, RANDOM, /^\{"type":"service","key":"\w{24}"\}$/],
])("%s is stood in for, in the same shape", (line, secret, shape) => {
  expect(view(line).text).not.toContain(secret);
  expect(seen(line)).toMatch(shape);
});

test("a value has one stand-in wherever it is, and another user's differs", () => {
  const { A_PASSWORD, URL: url } = parse(view(`A_PASSWORD=${RANDOM}\nURL=mysql://app:${RANDOM}@db/x`).text);
  expect(new URL(url).password).toBe(A_PASSWORD);
  expect(new StandIns(`${stateDir}/other`).of(RANDOM)).not.toBe(A_PASSWORD);
});

test("a value that the committed template gives is real", () => {
  const { secrets } = view("DB_PASSWORD=postgres\nAPI_KEY=changed", [{ DB_PASSWORD: "postgres", API_KEY: "example" }]);
  expect(secrets.map(({ name }) => name)).toEqual(["API_KEY"]);
});

test("a private key stays a key, on several lines or on one", () => {
  const pem = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
  for (const line of [`KEY="${pem}"`, `KEY="${pem.replaceAll("\n", "\\n")}"`]) {
    expect(createPrivateKey(seen(line)).equals(createPrivateKey(pem))).toBe(false);
    expect(seen(line)).toBe(seen(line));
  }
  expect(view(`KEY=-----BEGIN PRIVATE KEY-----\nAbc\nQmFzZQ==\n-----END PRIVATE KEY-----`).text).not.toContain(
    "QmFzZQ",
  );
});

test("a file as Windows saves it reads as a clean one, and comments are left out", () => {
  const clean = `PORT=1\nexport API_KEY="${RANDOM}" # was ${LIVE}\n\n# OLD=${LIVE}\nVITE_TEXT="a\nb"\n`;
  expect(view(`\uFEFF${clean.replaceAll("\n", "\r\n")}`)).toEqual(view(clean));
  expect(view(clean).text).toMatch(/^PORT=1\nexport API_KEY="\w{24}"\nVITE_TEXT="a\nb"\n$/);
});

test("no password shows, whatever is in it and however it is quoted", () =>
  fc.assert(
    fc.property(
      fc.stringMatching(/^[ -~]{0,12}$/),
      fc.stringMatching(/^[ -~]{0,12}$/),
      fc.constantFrom("", "'", '"'),
      (before, after, quote) => {
        expect(view(`PASSWORD=${quote}${before}-${RANDOM}-${after}${quote}\n`).text).not.toContain(RANDOM);
      },
    ),
    { seed: 1, numRuns: 500 },
  ));

test("a huge or odd value is stood in for, and stalls nothing", () => {
  for (const value of [
    `http://${"a".repeat(8000)} b`,
    "a:".repeat(4000),
    "x1".repeat(400_000),
    `[${"[".repeat(50_000)}`,
  ])
    expect(view(`VALUE=${value}`).secrets).toHaveLength(1);
});
