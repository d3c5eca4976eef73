// Which stored answers hold for a call. An answer belongs to the asking that it was given to.
import type { Sql } from "../store/database.js";
import type { CallGrant } from "../store/grants.js";
import { type Asker, earlierRequests } from "../store/requests.js";
import type { Caller } from "./situation.js";

/** What one run of a call or a proposal has a right to, beyond what its session has. */
export interface Claim {
  /** The `list` of its proposal. */
  readonly list?: string;
  /** The askings that it has waited on. */
  readonly askings?: readonly string[];
  /** The approvals that earlier actions of its proposal will have used. */
  readonly spent?: ReadonlySet<string>;
}

type Once = CallGrant & { readonly scope: "once" };
type Rejection = CallGrant & { readonly scope: "rejection" };

const isForList = (asker: Asker, list: string | undefined): boolean => asker.list === undefined || asker.list === list;

/** A rejection by fingerprint holds for everyone. That of an asking holds for its session, and only for its proposal. */
export const rejectionAmong = (
  answers: readonly CallGrant[],
  { session, list }: Pick<Asker, "session" | "list">,
): Rejection | undefined =>
  answers
    .filter((answer) => answer.scope === "rejection")
    .find(({ asker }) => !asker || (asker.session === session && isForList(asker, list)));

/** How closely a "once" belongs to this caller: 0 is closest. Undefined where it is another's. */
function distanceOf({ asker }: Once, { agent, session }: Caller, { list, askings }: Claim): number | undefined {
  if (!asker) return 2;
  if (askings?.includes(asker.asking)) return 0;
  if (asker.waits || !isForList(asker, list)) return undefined;
  if (asker.session === session) return 1;
  return asker.transient && asker.agent === agent ? 3 : undefined;
}

/** The stored approvals that a call may spend, its own first. */
export async function oncesAmong(
  sql: Sql,
  answers: readonly CallGrant[],
  caller: Caller,
  claim: Claim,
): Promise<Once[]> {
  const near = answers
    .filter((answer) => answer.scope === "once")
    .filter(({ id }) => !claim.spent?.has(id))
    .flatMap((once) => {
      const distance = distanceOf(once, caller, claim);
      return distance === undefined ? [] : [{ once, distance }];
    });
  const onces = near.sort((a, b) => a.distance - b.distance).map(({ once }) => once);
  const [first] = onces;
  if (!first) return [];
  const { fingerprint } = first;
  const own = await earlierRequests(sql, { session: caller.session, list: claim.list, fingerprint }, claim.askings);
  const waiting = own.find((request) => request.fingerprint === fingerprint);
  // Where the person had this caller's own request before them and answered another, the answer is not for this one.
  return onces.filter(
    ({ asker, created }) => !waiting || !asker || asker.asking === waiting.asking || created < waiting.created,
  );
}
