import { type Command, Option } from "commander";
import { locateSite, stateDirOf } from "../analysis/site.js";
import type { Operator } from "../gate/operator.js";
import { ruleText } from "../model/policy.js";
import { visible } from "../model/text.js";
import type { Grant } from "../store/grants.js";
import { type GateOptions, parseDuration, personName, startDirOf } from "./options.js";
import { moment } from "./terminal.js";

/** The store, in the name of the person at the command line. A `dry` one only lists, and creates no store. */
export async function openOperator(options?: { readonly dry?: boolean }): Promise<Operator> {
  const [{ Operator }, { openSqlite }] = await Promise.all([
    import("../gate/operator.js"),
    import("../store/sqlite.js"),
  ]);
  return new Operator(await openSqlite(stateDirOf(process.env), options), personName());
}

/** What grants and tiers are keyed by, for the directory that the options name. */
export const repositoryOf = (options: GateOptions): string =>
  locateSite(startDirOf(options), process.env, stateDirOf(process.env)).repository;

export const inRepository = (command: Command): Command =>
  command.option("--cwd <dir>", "a directory in the repository");

export const expiresOption = (): Option =>
  new Option("--expires <duration>", "lapse after this long, such as 30m, 8h or 7d").argParser(parseDuration);

function subjectOf(grant: Grant): string {
  if ("rule" in grant) return `${ruleText(grant.rule)}${"session" in grant ? ` in session ${grant.session}` : ""}`;
  const note = "note" in grant && grant.note ? ` (${grant.note})` : "";
  return `${grant.fingerprint} ${grant.summary}${grant.asker ? ` in session ${grant.asker.session}` : ""}${note}`;
}

/** A grant or a rejection in one line, starting with the id that `revoke` takes. */
export function grantLine(grant: Grant): string {
  const until = grant.expires === undefined ? "" : `, until ${moment(grant.expires)}`;
  return visible(`${grant.id}  ${grant.scope.padEnd("rejection".length)}  ${subjectOf(grant)}  [${grant.by}${until}]`);
}
