import { existsSync } from "node:fs";
import type { Tier } from "../model/tier.js";
import { textAt } from "../platform/files.js";
import type { Database, Sql } from "./database.js";
import { getRecord, putRecord, type RecordKey } from "./records.js";

/** What the team's token allows this machine. The record is there for as long as the machine is joined. */
export interface Membership {
  readonly url: string;
  readonly role?: string;
  readonly tier?: Tier;
}

export const membershipKey: RecordKey<Membership> = ["team", "membership"];

/** A machine is joined for as long as it has this file, which holds its token. */
export const credentialsFile = (stateDir: string): string => `${stateDir}/team.json`;

/** A copy of the record, for a store that replaces a damaged one. */
export const membershipFile = (stateDir: string): string => `${stateDir}/team-membership.json`;

/** Holds when the team's daemon was last found to be away, and why. */
export const absenceKey: RecordKey<Absence> = ["team", "absence"];

export interface Absence {
  readonly time: number;
  readonly why: string;
}

export const membershipOf = (sql: Sql): Promise<Membership | undefined> => getRecord(sql, membershipKey);

/** Gives a joined machine's new store its record. With no copy of that, the tier is the lowest until the team is heard. */
export async function restoreMembership(database: Database, stateDir: string): Promise<void> {
  if (!existsSync(credentialsFile(stateDir)) || (await membershipOf(database))) return;
  await database.transaction(async (sql) => {
    // Read under the lock, since the machine may be leaving.
    const [credentials, copy] = [credentialsFile, membershipFile].map((file) => textAt(file(stateDir)));
    if (credentials === undefined || (await membershipOf(sql))) return;
    const membership = copy ? JSON.parse(copy) : { url: JSON.parse(credentials).url, tier: "read-only" };
    await putRecord(sql, membershipKey, membership);
  });
}
