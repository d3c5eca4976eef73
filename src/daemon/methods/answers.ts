import * as v from "valibot";
import { Operator } from "../../gate/operator.js";
import { queuedAs } from "../../gate/team.js";
import { SallyportError, usage } from "../../model/errors.js";
import { withOutlines } from "../../store/outlines.js";
import { findRequests, listRequests, type Request } from "../../store/requests.js";
import { cardIdOf, cardsOf, revisionOf, runsShown } from "../cards.js";
import type { Daemon, Visit } from "../daemon.js";
import type { Evaluated } from "../evaluated.js";
import type { Handlers } from "../rpc.js";
import { holderOf } from "../tokens.js";
import { DONE, none, note, text } from "./fields.js";

const SCOPES = ["once", "session", "always"] as const;
const fingerprint = text(40_000);

export const operatorFor = ({ keeper }: Daemon, { token }: Visit): Operator =>
  new Operator(keeper.database, holderOf(token));

/** How a person answers what waits. */
export function answerMethods(
  daemon: Daemon,
  evaluated: Evaluated,
): Handlers<"permission.pending" | "permission.approve" | "permission.reject" | "inbox.cards" | "inbox.answer"> {
  const { database } = daemon.keeper;
  // The whole queue is read only for a fingerprint that is not on it.
  const idToAnswer = async (id: string, unqueued: Request | undefined): Promise<string> =>
    unqueued || (await findRequests(database, id)).length > 0 ? id : queuedAs(await listRequests(database), id);
  return {
    "permission.pending": { params: none, run: () => listRequests(database) },
    "permission.approve": {
      params: v.object({ fingerprint, scope: v.optional(v.picklist(SCOPES)) }),
      async run({ fingerprint, scope }, visit) {
        const unqueued = await evaluated.take(fingerprint);
        const id = await idToAnswer(fingerprint, unqueued);
        const { grants } = await operatorFor(daemon, visit).approve(id, { scope, unqueued });
        return { ...DONE, grants };
      },
    },
    "permission.reject": {
      params: v.object({ fingerprint, note }),
      async run({ fingerprint, note }, visit) {
        const unqueued = await evaluated.take(fingerprint);
        await operatorFor(daemon, visit).reject(await idToAnswer(fingerprint, unqueued), { note, unqueued });
        return DONE;
      },
    },
    "inbox.cards": {
      params: none,
      run: async () => cardsOf(daemon.site, await withOutlines(database, await listRequests(database))),
    },
    "inbox.answer": {
      params: v.object({ id: text(100), revision: text(100), answer: v.picklist([...SCOPES, "reject"]), note }),
      async run({ id, revision, answer, note }, visit) {
        const onCard = (await listRequests(database)).filter((request) => cardIdOf(request) === id);
        const requests = await withOutlines(database, onCard);
        if (requests.length === 0) throw new SallyportError("not-found", "That request is no longer waiting.");
        if (revisionOf(requests) !== revision) {
          throw usage("That request has changed since it was shown. Look at it again.");
        }
        const operator = operatorFor(daemon, visit);
        const runs = runsShown(requests);
        // A grant for one call may release the next from the queue, so each is answered as it was shown.
        for (const [index, unqueued] of requests.entries()) {
          if (answer === "reject") await operator.reject(unqueued.fingerprint, { note, unqueued });
          else
            await operator.approve(unqueued.fingerprint, {
              scope: answer,
              unqueued: index === 0 ? undefined : unqueued,
              runs: runs[index],
            });
        }
        return DONE;
      },
    },
  };
}
