import type { Examples, ProgramSpec } from "../spec.js";

const CHANGES_DATA = { does: "service-change", why: "may change a database" } as const;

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
  {
    program: "duckdb, dbt, alembic, sequelize, knex, typeorm",
    summary: "query data files, or run a project's database migrations",
    does: "run",
  },
  {
    program: "prisma, drizzle-kit",
    summary: "generate a database client, and migrate its schema",
    does: "run",
    groups: "migrate, db",
    commands: { "reset, deploy, push, execute, drop": CHANGES_DATA },
  },
  {
    program: "psql",
    summary: "query or change a PostgreSQL database",
    ...CHANGES_DATA,
    abbreviates: true,
    flags:
      "-l --list, -t --tuples-only, -A --no-align, -x --expanded, -q --quiet, -X --no-psqlrc, -w --no-password, --csv",
    values: "-c --command, -d --dbname, -h --host, -p --port, -U --username, -F --field-separator",
    options: {
      "-f --file": "code-file",
      "-o --output, -L --log-file": "write",
      "-v --set --variable, -P --pset": "code",
    },
    reader: "sql-client",
  },
  {
    program: "mysql mariadb",
    summary: "query or change a MySQL database",
    ...CHANGES_DATA,
    flags: "-N --skip-column-names, -B --batch, -s --silent, -t --table, -E --vertical",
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
    flags: "--raw, --no-raw, --json",
    values: "-p, -n, -a",
    options: { "-h": "fetch", "-u": "code" },
    commands: {
      "ping PING, info INFO, dbsize DBSIZE, keys KEYS, scan SCAN, type TYPE, ttl TTL, exists EXISTS, get GET, mget MGET":
        "service-read",
      "hget HGET, hgetall HGETALL, llen LLEN, lrange LRANGE, smembers SMEMBERS, scard SCARD, zcard ZCARD, xlen XLEN":
        "service-read",
      "flushall FLUSHALL, flushdb FLUSHDB, del DEL, set SET": {},
    },
  },
  {
    program: `mongosh mongo, mongorestore, createdb, dropdb, createuser, dropuser, pg_restore, pg_ctl, pgcli, mysqladmin, sqlcmd,
      cqlsh, clickhouse-client, cockroach, influx, turso, pscale, snowsql, flyway, liquibase, etcdctl, kcat, rabbitmqctl`,
    summary: "administer a database or a message queue",
    ...CHANGES_DATA,
  },
];

export const examples: Examples = {
  "sqlite3 app.db 'SELECT count(*) FROM t;'": "read app.db",
  "sqlite3 -header app.db .tables": "read app.db",
  "sqlite3 app.db 'DROP TABLE t'": "read app.db; append app.db; run",
  "sqlite3 -readonly app.db '.shell ls'": "read app.db; run",
  "alembic upgrade head": "run",
  "prisma migrate reset": "service-change",
  "psql -d app -c 'select 1'": "service-read",
  "psql -c 'select pg_terminate_backend(1)'": "service-change",
  "psql -h db.example -c 'select 1'": "service-change",
  "mysql -e 'show tables' app": "service-read",
  "mysql -e 'select 1; drop table t'": "service-change",
  pg_isready: "service-read",
  "pg_dump app": "service-change",
  "redis-cli PING": "service-read",
  "redis-cli flushall": "service-change",
  "dropdb app": "service-change",
};
