import type { CommandSpec, Examples, ProgramSpec } from "../spec.js";

const CHANGES_DATA = { does: "service-change", why: "may change a database" } as const;

const WIPES = { destroys: "deletes the data in the database" } as const;
const ROLLS_BACK = { destroys: "undoes migrations, which drops their tables and columns" } as const;
const REDIS_READS = `ping, info, dbsize, keys, scan, type, ttl, pttl, exists, get, mget, strlen, getrange, hget, hmget, hgetall,
  hkeys, hvals, hlen, hexists, hscan, llen, lrange, lindex, smembers, sismember, scard, sscan, zcard, zcount, zrange,
  zrevrange, zrangebyscore, zscore, zrank, zscan, xlen, xrange, xrevrange, xinfo, xpending, time, lastsave, role`;
const inEitherCase = (names: string): string => names.replace(/\w+/g, (name) => `${name} ${name.toUpperCase()}`);
const migrator = (program: string, commands: CommandSpec["commands"], more: CommandSpec = {}): ProgramSpec => ({
  program,
  summary: "run a project's tasks and database migrations",
  does: "run",
  open: true,
  commands,
  ...more,
});

export const data: readonly ProgramSpec[] = [
  {
    program: "sqlite3",
    summary: "query or change an SQLite database file",
    about: "-version, --version",
    singleDash: true,
    flags: "-readonly, -header, -noheader, -column, -csv, -json, -line, -list, -table, -box, -markdown, -batch, -bail",
    values: "-separator, -nullvalue",
    options: { "-cmd": "code", "-init": "code-file" },
    operands: "text",
    reader: "sqlite",
  },
  { program: "duckdb, dbt", summary: "query data files, or build a project's data models", does: "run" },
  migrator("artisan", {
    "migrate:fresh, migrate:refresh, migrate:reset, db:wipe": WIPES,
    "migrate:rollback": ROLLS_BACK,
  }),
  migrator("manage.py, django-admin, django", {
    "flush, reset_db, reset_schema": WIPES,
    migrate: { when: { zero: ROLLS_BACK } },
  }),
  migrator("console", {
    "doctrine:database:drop d:d:d, doctrine:schema:drop d:s:d, doctrine:fixtures:load d:f:l": WIPES,
  }),
  migrator("ace", { "migration:fresh, migration:refresh, migration:reset, db:wipe, db:truncate": WIPES }),
  migrator("alembic", { downgrade: ROLLS_BACK }, { values: "-c --config, -n --name, -x" }),
  migrator("flask, aerich", { downgrade: ROLLS_BACK }, { groups: "db", values: "-A --app" }),
  migrator("sequelize sequelize-cli", { "db:drop": WIPES, "db:migrate:undo*, db:seed:undo*": ROLLS_BACK }),
  migrator("knex", { "migrate:rollback, migrate:down": ROLLS_BACK }),
  migrator("typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm, mikro-orm", {
    "schema:drop, schema:fresh, migration:fresh": WIPES,
    "migration:revert, migration:down": ROLLS_BACK,
  }),
  migrator(
    "sqlx, diesel, dbmate, goose, migrate",
    {},
    { when: { "drop, reset": WIPES, "down, down-to, revert, redo, rollback": ROLLS_BACK } },
  ),
  {
    program: "prisma, drizzle-kit",
    summary: "generate a database client, and migrate its schema",
    does: "run",
    groups: "migrate, db",
    commands: {
      "deploy, execute, drop": CHANGES_DATA,
      reset: { ...CHANGES_DATA, ...WIPES },
      push: {
        ...CHANGES_DATA,
        flags: "--force-reset, --accept-data-loss, --force",
        when: { "--force-reset, --accept-data-loss, --force": WIPES },
      },
    },
  },
  {
    program: "psql",
    summary: "query or change a PostgreSQL database",
    ...CHANGES_DATA,
    abbreviates: true,
    flags:
      "-l --list, -t --tuples-only, -A --no-align, -x --expanded, -q --quiet, -X --no-psqlrc, -w --no-password, --csv, " +
      "-H --html, -a --echo-all, -b --echo-errors, -e --echo-queries, -E --echo-hidden, -n --no-readline, " +
      "-z --field-separator-zero, -0 --record-separator-zero, -1 --single-transaction",
    values:
      "-c --command, -d --dbname, -h --host, -p --port, -U --username, -F --field-separator, -R --record-separator, " +
      "-T --table-attr",
    options: {
      "-f --file": "code-file",
      "-o --output, -L --log-file": "write",
      "-v --set --variable, -P --pset": "text",
    },
    reader: "sql-client",
  },
  {
    program: "mysql mariadb",
    summary: "query or change a MySQL database",
    ...CHANGES_DATA,
    flags: `-N --skip-column-names, -B --batch, -s --silent, -t --table, -E --vertical, -H --html, -X --xml, -r --raw,
      -v --verbose, -A --no-auto-rehash, --column-names, --show-warnings`,
    values: "-e --execute, -D --database, -h --host, -P --port, -u --user",
    options: { "-p --password": "text?" },
    reader: "sql-client",
  },
  {
    program: "pg_isready",
    summary: "check whether PostgreSQL is up",
    does: "service-read",
    flags: "-q",
    values: "-p --port, -U --username, -t",
    options: { "-h --host": "fetch" },
  },
  {
    program: "pg_dump, pg_dumpall, mysqldump, mongodump, mongoexport",
    summary: "dump a database",
    does: "service-change",
    why: "copies out a whole database",
    options: { "--file, --result-file": "write" },
  },
  {
    program: "redis-cli valkey-cli",
    summary: "query or change a Redis store",
    ...CHANGES_DATA,
    flags: "--raw, --no-raw, --json, --csv, -c, --tls, --no-auth-warning, --scan, --bigkeys, --memkeys",
    values: "-p, -n, -a --pass, --user, --pattern, --count",
    options: { "-h": "fetch", "-u, --eval": "code" },
    when: { "--scan #0, --bigkeys #0, --memkeys #0": { does: "service-read" } },
    commands: {
      [inEitherCase(REDIS_READS)]: "service-read",
      [inEitherCase("flushall, flushdb, del, set")]: {},
      [inEitherCase("slowlog, latency")]: { commands: { [inEitherCase("len, latest, doctor")]: "service-read" } },
      [inEitherCase("client, memory")]: { commands: { [inEitherCase("list, info, usage, stats")]: "service-read" } },
    },
    reader: "redis",
  },
  { program: "dropdb, dropuser", summary: "delete a PostgreSQL database or role", ...CHANGES_DATA, ...WIPES },
  {
    program: "createuser",
    summary: "make a PostgreSQL role",
    ...CHANGES_DATA,
    destroys: "gives a new role access to the database",
  },
  {
    program: "pg_restore, mongorestore",
    summary: "load a dump into a database",
    ...CHANGES_DATA,
    flags: "-c --clean, --drop",
    when: { "-c, --drop": WIPES },
  },
  {
    program: "mongosh mongo, sqlcmd, cqlsh, clickhouse-client, snowsql, pgcli, cockroach",
    summary: "query or change a database",
    ...CHANGES_DATA,
    values: "-e --execute, -q -Q --query, --eval",
    reader: "database-shell",
  },
  {
    program: "createdb, pg_ctl, mysqladmin, influx, turso, pscale, flyway, liquibase, etcdctl, kcat, rabbitmqctl",
    summary: "administer a database or a message queue",
    ...CHANGES_DATA,
    when: { "drop, drop-all, dropall, clean, destroy, delete, del, delete_*, purge_queue, reset, force_reset": WIPES },
  },
];

export const examples: Examples = {
  "sqlite3 app.db 'SELECT count(*) FROM t;'": "read app.db",
  "sqlite3 -header app.db .tables": "read app.db",
  "sqlite3 app.db 'DROP TABLE t'": "read app.db; append app.db; run",
  "sqlite3 -readonly app.db '.shell ls'": "read app.db; run",
  "alembic upgrade head": "run",
  "alembic -c a.ini downgrade base": "destructive run",
  "artisan migrate:fresh --seed": "destructive run",
  "manage.py migrate shop zero": "destructive run",
  "manage.py migrate $APP": "run",
  "flask db downgrade": "destructive run",
  "sequelize db:migrate:undo:all": "destructive run",
  "knex migrate:latest": "run",
  "typeorm schema:drop": "destructive run",
  "sqlx database reset": "destructive run",
  "console doctrine:database:drop": "destructive run",
  "ace db:wipe": "destructive run",
  "dbt run": "run",
  "prisma migrate reset": "destructive service-change",
  "psql -c 'delete from t'": "destructive service-change",
  "psql -c 'delete from t where id = 1'": "service-change",
  "psql -c 'with a as (delete from t) select 1 where x'": "destructive service-change",
  "psql -v ON_ERROR_STOP=1 -P pager=off -c 'select 1'": "service-read",
  "psql -P pager=./x -c 'select 1'": "service-change",
  "psql -c $SQL": "destructive service-change",
  "psql --html -c 'select now()'": "service-read",
  "mongosh --eval 'db.users.deleteMany({})'": "destructive service-change",
  "createuser a": "destructive service-change",
  "pg_restore --clean a.dump": "destructive service-change",
  "createdb app": "service-change",
  "redis-cli -n 2 FlushDb": "destructive service-change",
  "redis-cli del a": "service-change",
  "psql -d app -c 'select 1'": "service-read",
  "psql -c 'select pg_terminate_backend(1)'": "service-change",
  "psql -h db.example -c 'select 1'": "service-change",
  "mysql -e 'show tables' app": "service-read",
  "mysql -e 'select 1; drop table t'": "destructive service-change",
  pg_isready: "service-read",
  "pg_dump app": "service-change",
  "redis-cli PING": "service-read",
  "redis-cli flushall": "destructive service-change",
  "dropdb app": "destructive service-change",
};
