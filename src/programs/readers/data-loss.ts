// What text given to a database would destroy.
import type { Destruction } from "../../model/effect.js";
import { possibly, valueMark } from "../destruction.js";
import { type Invocation, optionsNamed } from "../invocation.js";
import type { Addition } from "./addition.js";

/** `keyword` is the text that a rule must spell out. */
export interface DataLoss {
  readonly loses: string;
  readonly keyword: string;
}

export const UNSEEN_STATEMENTS = "deletes data";

const NAME = String.raw`(?:if exists |only )?([\w.]+)`;
/** Patterns over one statement, in lower case and without its strings. `$n` is a group. */
const SQL_LOSSES: readonly (readonly [RegExp, keyword: string, loses: string])[] = [
  [
    new RegExp(String.raw`\bdrop (?!not null|default)(materialized view|\w+) ?${NAME}?`),
    "drop",
    "drops $1 $2, with all that it holds",
  ],
  [new RegExp(String.raw`\btruncate (?:table )?${NAME}`), "truncate", "deletes every row of $1"],
  [
    /(?<!\bon |\bbefore |\bafter |\bor )\bdelete (?:\w+ )?from (?:only )?([\w.]+)(?![^;]*\bwhere\b)/,
    "delete",
    "deletes every row of $1",
  ],
  [
    /(?<!\bdo )\bupdate (?:only )?([\w.]+)(?: (?:as )?\w+)? set\b(?![^;]*\bwhere\b)/,
    "update",
    "overwrites every row of $1",
  ],
  [/\bcreate or replace (table|database|schema) ([\w.]+)/, "replace", "replaces $1 $2, with all that it holds"],
  [/^ ?grant\b/, "grant", "gives an account rights in the database"],
  [/\b(?:create|alter) (?:user|role|login)\b/, "", "changes who can use the database"],
];
const OTHER_LOSSES =
  /\b(?:flushall|flushdb)\b|\.(?:drop(?:Database)?\s*\(|(?:deleteMany|remove)\s*\(\s*(?:\{\s*\}\s*)?[,)])/i;

/** A condition that every row meets, and one of another query in the statement, filter nothing. */
const withoutIdleFilters = (statement: string): string =>
  statement
    .replace(
      /\bwhere \(?(?:true|1|(\w+|'') ?= ?\1)\)? ?(?=$|\)|\b(?:or|returning)\b)|\bwhere\b(?=.*\bor (?:true|1 ?= ?1)\b)/g,
      "",
    )
    .replace(/\( ?select\b[^()]*\)/g, "()")
    .replace(/(\( ?(?:delete|update)\b[^()]*\))/g, "$1;");

function statementsOf(text: string): string[] {
  // A block, or prepared text, runs what its strings hold. Databases also differ on where a string with a backslash ends.
  const runsStrings = /\b(?:do\s+['$]|execute|prepare)|\\gexec|\\'|\/\*!/i.test(text);
  const code = text.replace(/'[^']*'|--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/g, (piece) =>
    runsStrings ? `;${piece.replaceAll("'", " ")};` : piece[0] === "'" ? "''" : " ",
  );
  return code
    .toLowerCase()
    .replace(/["`[\]]/g, " ")
    .replace(/\s+/g, " ")
    .replace(/ ?\. ?/g, ".")
    .split(";");
}

/** For SQL, and for the commands of Redis and MongoDB. */
export function dataLossesIn(text: string): DataLoss[] {
  const losses = statementsOf(text).flatMap((whole) => {
    const statement = withoutIdleFilters(whole.slice(0, 4000));
    return SQL_LOSSES.flatMap(([pattern, keyword, loses]) => {
      const match = pattern.exec(statement);
      const filled = loses.replace(/ \$(\d)/g, (_, group) => (match?.[group] ? ` ${match[group]}` : ""));
      return match ? [{ loses: filled, keyword: keyword || match[0] }] : [];
    });
  });
  const other = OTHER_LOSSES.exec(text)?.[0];
  return other ? [...losses, { loses: "deletes the data in the database", keyword: other }] : losses;
}

export const lossesInOptions = (call: Invocation): Destruction[] =>
  optionsNamed(call, "--command", "--execute", "--query", "--eval").flatMap((option) =>
    option.value?.kind === "known" || (option.value?.kind === "unknown" && option.value.token)
      ? dataLossesIn(option.value.text).map(({ loses, keyword }) => ({ loses, marks: [valueMark(option, keyword)] }))
      : [possibly(UNSEEN_STATEMENTS)],
  );

export const readDatabaseShell = (call: Invocation): Addition => ({ destroys: lossesInOptions(call) });

const REDIS_LOSSES: readonly (readonly [RegExp, string])[] = [
  [
    /^(?:flushall|flushdb|swapdb|replicaof|slaveof)\b|^eval .*\b(?:flush|del|unlink)/is,
    "deletes the keys in the store",
  ],
  [/^(?:acl (?:setuser|deluser)|config set|module load)\b/i, "changes who can use the store, or what it runs"],
];

/** Redis takes its commands in any case. */
export function readRedis(call: Invocation): Addition {
  const [name = ""] = call.subcommand;
  if (name === "" && call.operands[0] && call.operands[0].kind !== "known")
    return { destroys: [possibly(UNSEEN_STATEMENTS)] };
  // After an option that is not known, any operand may be the command.
  const starts = call.doubts.length > 0 ? call.argv.keys() : [name ? call.stem - 1 : (call.positions[0] ?? 0)];
  const destroys = [...starts].flatMap((word): Destruction[] => {
    const line = call.argv.slice(word, word + 2).map(({ text }) => text);
    const loses = REDIS_LOSSES.find(([pattern]) => pattern.test(line.join(" ")))?.[1];
    return loses ? [{ loses, marks: [{ word, text: line[0] ?? "" }] }] : [];
  });
  const deletesUnseen = name === "del" && call.operands.some(({ kind }) => kind !== "known");
  return { destroys: deletesUnseen ? [possibly("deletes any number of keys")] : destroys };
}
