import * as v from "valibot";
import { ENTRY_KINDS } from "../../ledger/entry.js";
import { DECISIONS } from "../../model/policy.js";
import { TIERS } from "../../model/tier.js";

export const text = (maxLength: number): v.GenericSchema<string> =>
  v.pipe(v.string(), v.nonEmpty("must not be empty"), v.maxLength(maxLength, `is over ${maxLength} characters`));

export const whole = (min: number, max: number): v.GenericSchema<number> =>
  v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max));

export const none = v.object({});
export const session = text(500);
export const path = text(4096);
export const sessionName = { workspace: path, session };
export const tier = v.picklist(TIERS);
export const decision = v.picklist(DECISIONS);
export const entryKind = v.picklist(ENTRY_KINDS);
export const lifetimeMs = v.optional(whole(1, 2 ** 45));
export const note = v.optional(v.pipe(v.string(), v.maxLength(2000)));

export const DONE = { ok: true } as const;
