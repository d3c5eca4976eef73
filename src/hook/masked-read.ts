// A host's Read of a settings file that holds a token gets a masked copy, where the host lets a hook change the path.
import { mkdirSync } from "node:fs";
import { basename } from "node:path";
import { tokensAt } from "../analysis/files/secret-files.js";
import type { JudgedCall } from "../gate/judged-call.js";
import type { Adviser } from "../gate/opinions.js";
import type { HostRule } from "../hosts/host-rules.js";
import { MARK } from "../model/redact.js";
import { nameFor, replaceFile, textAt } from "../platform/files.js";
import { judge } from "../policy/judge.js";
import type { Sql } from "../store/database.js";
import { getRecord, putRecord, type RecordKey } from "../store/records.js";

/** An edit needs the real file, so for this long a second read asks for that. */
const REPEAT_MS = 10 * 60_000;
const NOTE =
  "[Sallyport has masked the tokens in this copy. If you need the real file, read it again: that asks the user.]";

const keyOf = ({ caller }: JudgedCall, path: string): RecordKey<true> => ["masked", `${caller.session} ${path}`];

/** The file, where its token is the only cause of a question. */
function tokenFileOf({ verdict }: JudgedCall): string | undefined {
  const paths = verdict.findings
    .filter(({ decision }) => decision !== "allow")
    .map(({ effect, cause }) =>
      effect.kind === "read" && effect.holds === "token" && cause !== "rule" ? effect.path : undefined,
    );
  return new Set(paths).size === 1 ? paths[0] : undefined;
}

/** The host's own `rules` would not see the real path. */
export const byMasking =
  (sql: Sql, rules: () => readonly HostRule[]): Adviser =>
  async (judged) => {
    const path = tokenFileOf(judged);
    if (path === undefined || rules().some((rule) => rule.meets(judged))) return undefined;
    const plain = { kind: "read", path } as const;
    if (judge(judged.policy, judged.site, plain, "none").decision !== "allow") return undefined;
    if (await getRecord(sql, keyOf(judged, path))) return undefined;
    return { source: "hook", decision: "allow", reason: "it is shown with its tokens masked" };
  };

/** For a call that `byMasking` has allowed: the file to read in place of its own. */
export async function maskedCopy(sql: Sql, judged: JudgedCall): Promise<string | undefined> {
  const path = tokenFileOf(judged);
  if (path === undefined || judged.verdict.override !== "hook") return undefined;
  const tokens = tokensAt(path).sort((a, b) => b.length - a.length);
  const text = tokens.reduce((rest, token) => rest.replaceAll(token, MARK), textAt(path) ?? "");
  const directory = `${judged.site.stateDir}/masked/${nameFor(path)}`;
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  replaceFile(`${directory}/${basename(path)}`, `${text.trimEnd()}\n${NOTE}\n`);
  await putRecord(sql, keyOf(judged, path), true, REPEAT_MS);
  return `${directory}/${basename(path)}`;
}
