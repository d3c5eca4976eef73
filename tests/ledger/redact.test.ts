import { expect, test } from "vitest";
import { recordedCall } from "../../src/ledger/entry.js";
import { redact, redactData, redactWith } from "../../src/model/redact.js";

const SECRET = "Zq7hunter2xK9mW4pLr8TtY3vB6nC1dF5gJ0";

test.each([
  `echo ${"ghp"}_${SECRET}`,
  `echo ${"sk"}-proj-${SECRET}`,
  `curl -H 'Authorization: Bearer ${SECRET}' example.com`,
  `curl -H "X-Api-Key: ${SECRET}" example.com`,
  `curl -u dev:${SECRET} example.com`,
  `curl 'https://example.com/?access_token=${SECRET}&a=1'`,
  `psql postgres://dev:${SECRET}@db/app`,
  `AWS_SECRET_ACCESS_KEY=${SECRET} aws s3 ls`,
  `export DB_PASSWORD="a ${SECRET}"`,
  `deployer --password ${SECRET}`,
  `mysql -u root -p${SECRET}`,
  `echo '{"api_key": "${SECRET}"}'`,
  `echo '-----BEGIN RSA PRIVATE KEY-----\n${SECRET}\n-----END RSA PRIVATE KEY-----'`,
])("redacts %s", (text) => {
  expect(redact(text)).not.toContain(SECRET);
  expect(redact(text)).toContain("[redacted]");
});

test.each([
  "git checkout 4b825dc642cb6eb9a060e54bf8d69288fbee4904",
  'curl -H "Authorization: Bearer $TOKEN" example.com',
  "grep -rn password src",
  "mkdir -p src/tokens",
  "npm_config_fund=false npm ci",
  "docker run -u 1000:1000 app",
])("leaves %s alone", (text) => expect(redact(text)).toBe(text));

test("redacts by the name of a field, and by the option before a word", () => {
  const data = { auth: { privateKey: SECRET }, words: ["deployer", "--token", SECRET], more: ["mysql", `-p${SECRET}`] };
  expect(JSON.stringify(redactData(data))).not.toContain(SECRET);
});

test.each([
  ["Write", { file_path: "a", content: "the contents" }],
  ["Edit", { file_path: "a", old_string: "the contents", new_string: "the contents" }],
  ["apply_patch", { command: "*** Begin Patch\n+the contents" }],
  ["Bash", { command: "cat > a <<'EOF'\nthe contents\nEOF\nls" }],
  ["Bash", { command: "cat <<-END | tee a\n\tthe contents\n\tEND" }],
])("does not store what %s writes", (tool, input) => {
  const stored = JSON.stringify(recordedCall({ tool, input, cwd: "/" }));
  expect(stored).not.toContain("the contents");
  expect(stored).toContain("bytes]");
});

test.each([
  "echo '-----BEGIN PRIVATE KEY-----'; rm x",
  "# -----BEGIN PRIVATE KEY-----\nrm x\nls\nls\n# -----END PRIVATE KEY-----",
  'TOKEN="a$(rm x)"',
])("redaction hides no command from the reader: %j", (text) => expect(redact(text)).toContain("rm x"));

test.each([
  "SKIP_AUTH=true npm start",
  "export REQUIRE_AUTH=false",
  "MAX_TOKENS=4096 TOKEN_TTL=3600 SORT_KEY=name PASSWORD_MIN_LENGTH=8 npm test",
  `echo '{"use_token": "true", "secret_file": "keys/a"}'`,
  "pip install sk-learn-contrib-extras",
])("leaves the plain settings in %s alone", (text) => expect(redact(text)).toBe(text));

test.each([
  `psql -c "ALTER USER app WITH PASSWORD 'hunter two'"`,
  `mysql -e "CREATE USER 'app'@'%' IDENTIFIED BY 'hunter two'"`,
  `psql -c 'create role app login password '"'"'hunter two'"'"`,
])("redacts the password in %s", (text) => expect(redact(text)).not.toMatch(/hunter|two/));

test("a caller's own mark can show that a hidden value changed", () =>
  expect(redactWith(`A_TOKEN=abc B_TOKEN=abcd`, (value) => `[redacted ${value.length}]`)).toBe(
    "A_TOKEN=[redacted 3] B_TOKEN=[redacted 4]",
  ));

test.each([`grep "TOKEN=" .env && rm -r build && echo "done"`, `echo 'TOKEN='; touch a 'b'`, "REQUIRE_AUTH=optional"])(
  "what is no secret stays in sight: %s",
  (text) => expect(redact(text)).toBe(text),
);

test.each([`echo 'TOKEN="' ; rm -r build ; echo '"'`, `echo "TOKEN="x&&rm -r build&&echo "y"`])(
  "a command between two quoted words stays in sight: %s",
  (text) => expect(redact(text)).toContain("rm -r build"),
);
