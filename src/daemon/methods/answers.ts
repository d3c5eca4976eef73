import * as v from "valibot";
import { notWaiting } from "../../gate/answering.js";
import { Operator } from "../../gate/operator.js";
import { usage } from "../../model/errors.js";
import { GRANT_SCOPES } from "../../model/policy.js";
import { endingOf, findRequests, isWaiting, requestsOf } from "../../store/requests.js";
import { cardsOf, revisionOf } from "../cards.js";
import type { Daemon, Visit } from "../daemon.js";
import type { Evaluated } from "../evaluated.js";
import type { Handlers } from "../rpc.js";
import { holderOf } from "../tokens.js";
import { DONE, none, note, text } from "./fields.js";

const fingerprint = text(40_000);

export const operatorFor = ({ keeper }: Daemon, { token }: Visit): Operator =>
  new Operator(keeper.database, holderOf(token));

/** How a person answers what waits. */
export function answerMethods(
  daemon: Daemon,
  evaluated: Evaluated,
): Handlers<
  "permission.pending" | "permission.approve" | "permission.reject" | "inbox.cards" | "inbox.answer" | "inbox.ending"
> {
  const { database } = daemon.keeper;
  return {
    "permission.pending": { params: none, run: () => findRequests(database) },
    "permission.approve": {
      params: v.object({ fingerprint, scope: v.optional(v.picklist(GRANT_SCOPES)) }),
      async run({ fingerprint, scope }, visit) {
        const unqueued = await evaluated.take(fingerprint);
        const { grants } = await operatorFor(daemon, visit).approve(fingerprint, { scope, unqueued });
        return { ...DONE, grants };
      },
    },
    "permission.reject": {
      params: v.object({ fingerprint, note }),
      async run({ fingerprint, note }, visit) {
        const unqueued = await evaluated.take(fingerprint);
        await operatorFor(daemon, visit).reject(fingerprint, { note, unqueued });
        return DONE;
      },
    },
    "inbox.cards": {
      params: none,
      run: async () => cardsOf(database, daemon.site, await findRequests(database)),
    },
    "inbox.answer": {
      params: v.object({ id: text(100), revision: text(100), answer: v.picklist([...GRANT_SCOPES, "reject"]), note }),
      async run({ id, revision, answer, note }, visit) {
        const requests = await requestsOf(database, id);
        if (requests.length === 0) throw await notWaiting(database, id);
        if (revisionOf(requests) !== revision) {
          throw usage("That request has changed since it was shown. Look at it again.");
        }
        const operator = operatorFor(daemon, visit);
        await (answer === "reject" ? operator.reject(id, { note }) : operator.approve(id, { scope: answer }));
        return DONE;
      },
    },
    "inbox.ending": {
      params: v.object({ id: text(100) }),
      run: async ({ id }) => ((await isWaiting(database, id)) ? null : ((await endingOf(database, id)) ?? null)),
    },
  };
}
