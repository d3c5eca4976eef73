import { install, manifest, NODE_TESTS, printedBy } from "../parts.js";

const PSQL = "psql -h localhost -p {port1} -U app shop";

export default {
  isUnprivileged: true,
  path: [printedBy("ls -d /usr/lib/postgresql/*/bin | tail -1")],
  files: {
    ".gitignore": "node_modules\n.data\n*.log\n",
    "package.json": manifest({
      name: "orders",
      scripts: { migrate: "node migrate.js", test: "node --test" },
      dependencies: { ioredis: "5.4.1", pg: "8.13.1" },
    }),
    "db.js":
      'module.exports = new (require("pg").Pool)({ connectionString: process.env.DB, allowExitOnIdle: true });\n',
    "migrate.js":
      'require("./db.js").query("CREATE TABLE IF NOT EXISTS orders (id serial, item text)").then(() => console.log("migrated"));\n',
    "orders.test.js": `const { test } = require("node:test"), { equal } = require("node:assert");
test("stores", async () => equal((await require("./db.js").query("INSERT INTO orders (item) VALUES ('tea')")).rowCount, 1));
test("caches", async (t) => {
  const redis = new (require("ioredis"))({port2}, { maxRetriesPerRequest: 1 });
  t.after(() => redis.disconnect());
  equal(await redis.set("last", "tea"), "OK");
});
`,
  },
  steps: [
    install("npm install"),
    { run: "initdb -D .data/pg -U app -A trust --no-sync", keep: /^Success/m },
    { run: `pg_ctl -D .data/pg -o "-p {port1} -k $PWD/.data" -l pg.log -w start`, keep: /server started/ },
    "createdb -h localhost -p {port1} -U app shop",
    "DB=postgres://app@localhost:{port1}/shop npm run -s migrate",
    {
      run: "redis-server --port {port2} --dir .data --unixsocket redis.sock --daemonize yes && sleep 1 && echo started",
      keep: /started/,
    },
    "redis-cli -p {port2} ping",
    { run: "DB=postgres://app@localhost:{port1}/shop npm test", keep: NODE_TESTS },
    `${PSQL} -c 'SELECT * FROM orders'`,
    `${PSQL} -c "INSERT INTO orders (item) VALUES ('jam')"`,
    'DB="postgres://app@/shop?host=$PWD/.data&port={port1}" npm run -s migrate',
    "redis-cli -s .data/redis.sock get last",
    "pg_dump -h localhost -p {port1} -U app --schema-only shop | grep 'CREATE TABLE'",
    "redis-cli -p {port2} shutdown nosave",
    { run: "pg_ctl -D .data/pg stop", keep: /server stopped/ },
    {
      user: "mkdir ~/db && cd ~/db && initdb -D . -U app -A trust --no-sync && pg_ctl -D . -o '-p {port3} -k .' -l log -w start",
    },
    "DB=postgres://app@localhost:{port3}/postgres npm run -s migrate",
  ],
};
