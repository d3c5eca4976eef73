import type { Word } from "../../model/word.js";
import { hasOption, type Invocation, valuesOf } from "../invocation.js";
import { entryFor } from "../names.js";
import { textOf } from "../words.js";
import type { Addition } from "./addition.js";
import { lossesInOptions } from "./data-loss.js";

/** The keywords that a bracket may follow, and the functions that only compute. */
const BEFORE_BRACKET = `select from join where and or not in as on using exists over by filter when then else having
  union all any distinct between like values count sum avg min max total length lower upper substr substring trim
  replace instr coalesce ifnull nullif round abs cast date time datetime strftime now extract date_trunc to_char concat
  group_concat string_agg array_agg json_extract json_array_length typeof hex version row_number rank left right
  current_database database pg_size_pretty pg_database_size pg_relation_size pg_total_relation_size`;
const CHANGES = /\b(?:insert|update|delete|merge|into|drop|alter|create|truncate|attach|call|execute|lock)\b/;
export const HOLDS_CREDENTIALS = /pg_authid|pg_shadow|pg_user_mapping|mysql\.|passw|secret|token|api_?key|credential/;
const CLIENT_COMMAND =
  /^(?:\.(?:tables|schema|fullschema|indexes|indices|databases|dump|headers?|mode|width)|\\(?:d[a-zA-Z]{0,2}|l|x|conninfo)\+?)(?: +[\w.*%"]+)* *;?$/;
const PRAGMA =
  /^pragma (?:table_x?info|table_list|index_list|index_info|foreign_key_list|integrity_check)(?: ?\([\w']*\))?$/;

function isPlainStatement(statement: string): boolean {
  if (statement === "" || PRAGMA.test(statement)) return true;
  if (!/^(?:select|with|explain|show|describe|desc)\b/.test(statement) || CHANGES.test(statement)) return false;
  const called = statement
    .split("(")
    .slice(0, -1)
    .map(
      (before) =>
        before
          .trimEnd()
          .split(/[^\w.]/)
          .at(-1) ?? "",
    );
  return called.every((name) => name === "" || entryFor(BEFORE_BRACKET, name));
}

/** Whether SQL only reads. Comments, escapes and quoted names differ between databases, so none is accepted. */
function onlyQueries(word: Word): boolean {
  const sql = textOf(word)?.trim();
  if (sql === undefined) return false;
  if (CLIENT_COMMAND.test(sql)) return true;
  // SQLite takes a string for a name, and two of its tables are the file system.
  if (/\\|'\s*\(|fsdir|zipfile/i.test(sql)) return false;
  const code = sql.replace(/'[^']*'|"\w+"(?!\s*\()/g, (quoted) =>
    quoted.startsWith("'") ? "''" : quoted.slice(1, -1),
  );
  if (/--|\/\*|[#$`"[]|^[ \t]*\.|[^\s -~]/m.test(code)) return false;
  return code
    .toLowerCase()
    .replace(/\s+/g, " ")
    .split(";")
    .every((statement) => isPlainStatement(statement.trim()));
}

export function readSqlite(call: Invocation): Addition {
  const [database, ...statements] = call.operands;
  if (!database || database.kind === "paths" || /^(?:file)?:/.test(database.text))
    return { doubt: "runs SQL that cannot be seen into" };
  const read = { kind: "read", path: database } as const;
  if (statements.length > 0 && statements.every(onlyQueries)) return { intents: [read] };
  const intents = hasOption(call, "-readonly")
    ? [read]
    : [read, { kind: "write", path: database, keeps: true } as const];
  return { intents, doubt: "runs SQL that may do more than read" };
}

const LOOPBACK = /^(?:localhost|127\.0\.0\.1|::1)$/;
const LOCAL_DATABASE = /^(?:[\w.-]+|postgres(?:ql)?:\/\/(?:[\w:.-]+@)?(?:localhost|127\.0\.0\.1)(?::\d+)?\/[\w.-]*)$/;

const PLAIN_SETTING =
  /^(?:(?:ON_ERROR_STOP|VERBOSITY|ECHO|QUIET|format|border|footer|expanded|tuples_only|linestyle)(?:=\w+)?|pager=(?:off|0))$/;

/** psql's variables are put into statements, and some of its settings name programs. */
export const oddSettingOf = (call: Invocation): Word | undefined =>
  valuesOf(call, "--set", "--pset").find((word) => !PLAIN_SETTING.test(textOf(word) ?? ""));

/** psql and mysql: a plain query of a database on this machine is a read. */
export function readSqlClient(call: Invocation): Addition {
  const statements = valuesOf(call, "--command", "--execute");
  const setting = oddSettingOf(call);
  if (setting) {
    const doubt = `is given code or settings that cannot be seen into (${setting.text})`;
    return { doubt, destroys: lossesInOptions(call) };
  }
  const isLocal =
    valuesOf(call, "--host").every((host) => LOOPBACK.test(textOf(host) ?? "")) &&
    [...call.operands, ...valuesOf(call, "--dbname")].every((name) => LOCAL_DATABASE.test(textOf(name) ?? ""));
  const isQuery = statements.length > 0 ? statements.every(onlyQueries) : hasOption(call, "--list");
  if (!isLocal || !isQuery) return { destroys: lossesInOptions(call) };
  const showsCredentials = statements.some(({ text }) => HOLDS_CREDENTIALS.test(text.toLowerCase()));
  return { behaviour: { does: [showsCredentials ? "secret" : "service-read"], why: undefined } };
}
