/** `changed`: it now asks something else, under a new id. `moot`: it no longer asks. `failed`: nobody could be asked. */
export const ENDINGS = ["approved", "rejected", "timed-out", "cancelled", "changed", "moot", "failed"] as const;

/** Why an asking left the queue. */
export interface Ending {
  readonly why: (typeof ENDINGS)[number];
  readonly by?: string;
}

const WHY_GONE: Readonly<Record<Ending["why"], string>> = {
  approved: "it has already been approved",
  rejected: "it has been rejected",
  "timed-out": "it timed out",
  cancelled: "its call was cancelled",
  changed: "its call now asks something else",
  moot: "its call no longer asks",
  failed: "it could not be put to anyone",
};

/** A clause about the request. */
export const endingText = ({ why, by }: Ending): string =>
  WHY_GONE[why] + (by && (why === "approved" || why === "rejected") ? ` by ${by}` : "");
