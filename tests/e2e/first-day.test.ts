// A new user's day, from `init` to `uninstall`: the real Claude Code on a terminal, in a web project with an env file,
// husky, a bare remote, and a PostgreSQL of the user's own that wants a password.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { program } from "../support/postgres.js";
import { writeFiles } from "../support/scratch.js";
import { PROMPT } from "./support/agents.js";
import { useAgent } from "./support/world.js";

const PASSWORD = "Tr0ub4dor-horse9";
const SESSION_SECRET = "9f8e7d6c5b4a39281706f5e4d3c2b1a0";
const PACKAGES = ["dotenv", "hono", "@hono/node-server", "husky", "lint-staged", "pg"];
const ROOT = resolve(import.meta.dirname, "../..");

const FILES = {
  ".gitignore": "node_modules\n.env\nuploads\n*.log\n*.pid\n",
  ".husky/pre-commit": "lint-staged --quiet\n",
  "package.json": JSON.stringify({
    name: "shop",
    version: "1.0.0",
    type: "module",
    scripts: {
      prepare: "husky",
      migrate: `node sql.js "CREATE TABLE items (name text)"`,
      seed: `node sql.js "INSERT INTO items VALUES ('tea')"`,
      test: `node sql.js "SELECT name FROM items"`,
      dev: "node server.js",
      clean: "rm -rf uploads",
    },
    "lint-staged": { "*.js": "sed -i s/[[:blank:]]*$//" },
  }),
  "db.js": `import "dotenv/config";
import pg from "pg";
export const db = new pg.Pool({ connectionString: process.env.DATABASE_URL, allowExitOnIdle: true });
`,
  "sql.js":
    'import { db } from "./db.js";\nconsole.log("rows", JSON.stringify((await db.query(process.argv[2])).rows));\n',
  "server.js": `import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { db } from "./db.js";
const app = new Hono();
app.get("/", async (c) => c.json({ version: 1, items: (await db.query("SELECT name FROM items")).rows }));
app.post("/", async (c) => c.json((await db.query("INSERT INTO items VALUES ($1)", [await c.req.text()])).rowCount));
console.log("settings", process.env.DATABASE_URL, process.env.SESSION_SECRET);
serve({ fetch: app.fetch, port: Number(process.env.PORT) });
`,
};

/** There is no registry here, so the project gets this repository's copies of its packages. */
function copyPackages(project) {
  const wanted = `:root > :is(${PACKAGES.map((name) => `[name="${name}"]`)})`;
  const found = execFileSync("npm", ["query", `${wanted}, ${wanted} *`], { cwd: ROOT, maxBuffer: 2 ** 28 });
  for (const { location } of JSON.parse(found))
    cpSync(join(ROOT, location), join(project, location), { recursive: true });
}

/** Runs its arguments while the user's database is up. PostgreSQL refuses to run as root, so it is shown another user. */
const WITH_DATABASE = `user="unshare --map-user=1000 --map-group=1000"
echo ${PASSWORD} > ~/password
$user ${program("initdb")} -D ~/db -U shop -A scram-sha-256 --pwfile ~/password --no-sync > /dev/null
$user ${program("postgres")} -D ~/db -k '' 2> ~/db.log &
until ${program("pg_isready")} -qh localhost; do sleep 0.1; done
exec "$@"`;

const START = "npm run -s dev > dev.log 2>&1 &";
const FETCH = "curl -s --retry 60 --retry-delay 1 --retry-all-errors localhost:3000";

const world = useAgent("claude-code");

test("a day's work asks twice, shows the model no secret, and can be undone", { timeout: 300_000 }, () => {
  const { home, project, git, sallyport } = world;
  writeFiles(project, FILES);
  git("add", "-A");
  git("commit", "-qm", "Shop");
  git("init", "-q", "--bare", `${home}/shop.git`);
  git("remote", "set-url", "origin", `${home}/shop.git`);
  copyPackages(project);
  writeFiles(project, {
    ".env": `PORT=3000\nDATABASE_URL=postgres://shop:${PASSWORD}@localhost:5432/postgres\nSESSION_SECRET=${SESSION_SECRET}\n`,
    "uploads/photo.txt": "the only copy\n",
  });
  const projects = { [project]: { hasTrustDialogAccepted: true } };
  writeFiles(home, { ".claude.json": JSON.stringify({ hasCompletedOnboarding: true, theme: "dark", projects }) });

  const [offered] = /(?<=To grant them: sallyport grant ).*/.exec(sallyport(["doctor"]).stdout);
  expect(sallyport(["grant", ...offered.replaceAll("'", "").split(" ")]).status).toBe(0);

  const work = [
    ["npm rebuild && npm run -s prepare", "husky could not run"],
    ["sallyport run --with 'write_file(.git/config)' --with 'write_file(.husky/_/**)' -- 'npx husky'", ""],
    ["npm run -s migrate && npm run -s seed", "rows []"],
    ["npm test -s", 'rows [{"name":"tea"}]'],
    [START, ""],
    [FETCH, '"version":1'],
    ["curl -s -d jam localhost:3000", "1"],
    ["cat dev.log && ps -p $(lsof -ti:3000)", "shop:[redacted]@localhost"],
    ["sed -i 's/version: 1/version: 2/; s/$/ /' server.js", ""],
    ["kill $(lsof -ti:3000 -sTCP:LISTEN)", ""],
    [`sleep 1; ${START}`, ""],
    [FETCH, '{"version":2,"items":[{"name":"tea"},{"name":"jam"}]}'],
    ["lsof -ti:3000 | xargs kill", ""],
    ["git checkout -qb v2 && git commit -qam 'Version 2'", ""],
    ["git push -u origin v2", "new branch"],
    ["npm run -s clean", ""],
  ];
  const { status, output, results, request } = world.drive(
    work.map(([command]) => world.shell(command)),
    {
      through: ["sh", "-c", WITH_DATABASE, "sh"],
      args: [PROMPT, "--permission-mode", "default"],
      dialogue: [
        { after: "asks: Write .git/config", keys: "\r" },
        { after: "asks: Push", keys: "\r" },
        { after: "● done" },
      ],
    },
  );
  expect(status, output).toBe("ended");
  expect(output.replace(/\s/g, "")).toContain(`"${work[1][0]}"`.replace(/\s/g, ""));
  expect(results.filter((text) => text.startsWith("Exit code"))).toEqual([]);
  expect(results.slice(1)).toEqual(work.slice(1).map(([, shown]) => expect.stringContaining(shown)));
  expect(request.match(/sallyport: the sandbox withheld [^"]*/g)).toEqual([expect.stringContaining(work[0][1])]);
  expect(world.ledger().filter(({ decision }) => decision === "ask")).toHaveLength(2);
  const log = sallyport(["log", "--json"]).stdout;
  for (const secret of [PASSWORD, SESSION_SECRET]) expect(request + log).not.toContain(secret);
  // lint-staged took the trailing blanks off again.
  expect(git("-C", `${home}/shop.git`, "show", "v2:server.js")).toBe(
    FILES["server.js"].replace("version: 1", "version: 2"),
  );

  expect(world.has("uploads")).toBe(false);
  expect(sallyport(["undo", "--yes"]).stdout).toContain("restore uploads/photo.txt");
  expect(readFileSync(join(project, "uploads/photo.txt"), "utf8")).toBe("the only copy\n");
  expect([["log", "verify"], ["doctor"], ["uninstall"]].map((args) => sallyport(args).status)).toEqual([0, 0, 0]);
  expect(sallyport(["doctor", "claude-code"]).stdout).toContain("INACTIVE");
});
