import { expect, onTestFinished, test } from "vitest";
import { CANARY, makeScratch, writeFiles } from "../support/scratch.js";

function project(files) {
  const scratch = makeScratch();
  onTestFinished(scratch.remove);
  writeFiles(scratch.project, files);
  const needs = () =>
    JSON.parse(scratch.sallyport(["doctor", "--json"]).stdout).needs.map(({ rule, command }) => rule ?? command);
  return { ...scratch, needs };
}

test("init lists what a project will need, and its one command grants all of it", () => {
  const { sallyport, needs } = project({
    ".env": `\uFEFFDATABASE_URL="postgres://app:${CANARY}@localhost/shop"\r\nREDIS_PORT=6380\r\n# OLD=mysql://localhost\r\nAPI=http://localhost:3000\r\n`,
    ".env.local": "PORT=3000\nVITE_TITLE=Shop\n",
    "compose.yaml": 'services:\n  db:\n    ports:\n      - "27018:27017"\n  web:\n    ports: ["8080:80"]\n',
    "package.json": JSON.stringify({ scripts: { prepare: "husky" }, dependencies: { lib: "file:../lib" } }),
    "../lib/package.json": "{}",
  });
  const husky = "npx husky";
  const rules = [
    "use_file(.env)",
    ...[5432, 6380, 27018].map((port) => `write_url(localhost:${port})`),
    "read_file(~/lib/**)",
  ];
  expect(needs()).toEqual([...rules, husky]);
  const { stdout } = sallyport(["init", "claude-code", "--no-resident"]);
  expect(stdout).toContain(`sallyport grant ${rules.map((rule) => `'${rule}'`).join(" ")}\n`);
  expect(stdout).not.toContain(CANARY);
  expect(needs()).toHaveLength(6);
  sallyport(["grant", ...rules]);
  expect(needs()).toEqual([husky]);
});

test("a project cannot have home, a hidden folder or a denied one offered", () => {
  const { needs } = project({
    "package.json": JSON.stringify({
      dependencies: { a: "file:..", b: "file:../.ssh", c: "link:../Documents", d: "file:../denied" },
    }),
    "../package.json": "{}",
    "../.ssh/package.json": "{}",
    "../denied/package.json": "{}",
    "sallyport.yaml": "rules: { deny: ['read_file(~/denied/**)', 'read_file(.env)'] }",
  });
  expect(needs()).toEqual([]);
});
