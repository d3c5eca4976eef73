import type { Tier } from "../model/tier.js";
import type { Sql } from "./database.js";
import { getRecord, type RecordKey } from "./records.js";

/** What the team's token allows this machine. The record is there for as long as the machine is joined. */
export interface Membership {
  readonly url: string;
  readonly role?: string;
  readonly tier?: Tier;
}

export const membershipKey: RecordKey<Membership> = ["team", "membership"];

/** Holds when the team's daemon was last found to be away, and why. */
export const absenceKey: RecordKey<Absence> = ["team", "absence"];

export interface Absence {
  readonly time: number;
  readonly why: string;
}

export const membershipOf = (sql: Sql): Promise<Membership | undefined> => getRecord(sql, membershipKey);
