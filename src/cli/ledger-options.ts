import { type Command, InvalidArgumentError } from "commander";
import { locateSite, stateDirOf } from "../analysis/site.js";
import { databaseOption } from "./database-option.js";
import { parseTime } from "./options.js";

export interface LedgerOptions {
  readonly json?: boolean;
  readonly database?: string;
  readonly since?: string;
  readonly until?: string;
  readonly agent?: string;
  readonly workspace?: string;
}

export function parseCount(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number above 0.");
}

const workspaceAround = (directory: string): string => locateSite(directory, process.env, stateDirOf(process.env)).root;

/** The options of the commands that read the ledger. */
export const withLedgerOptions = (command: Command): Command =>
  command
    .option("--json", "print JSON")
    .option("--since <time>", "from a date, a time, or a duration ago (2h, 7d)", parseTime)
    .option("--until <time>", "up to such a time", parseTime)
    .option("--agent <name>", "only this agent, such as claude-code")
    .option("--workspace <dir>", "only the workspace around this directory", workspaceAround)
    .addOption(databaseOption());
