import type { Ending, ParamsOf } from "../../daemon/protocol.js";
import { endingText } from "../../model/ending.js";
import { messageOf } from "../../model/errors.js";
import { NoReply } from "../api.js";
import type { Connection } from "../connection.js";
import type { Notice } from "../daemon.js";

type Given = ParamsOf<"inbox.answer">;
export type Answer = Given["answer"];

const RETRY_MS = 1000;

const DONE: Readonly<Record<Answer, string>> = {
  once: "Approved for one run.",
  session: "Approved, and saved for this session.",
  always: "Approved, and saved for this repository.",
  reject: "Rejected. You can take that back in Permissions.",
};

async function endingOnceBack(connection: Connection, id: string): Promise<Ending | null> {
  for (;;) {
    // First, since the answer may still be on its way.
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    try {
      return await connection.call("inbox.ending", { id });
    } catch (error) {
      if (!(error instanceof NoReply)) throw error;
    }
  }
}

function noticeAfterCut({ answer }: Given, ending: Ending | null): Notice {
  if (ending?.why === (answer === "reject" ? "rejected" : "approved"))
    return { kind: "done", text: `The reply was cut off, but ${endingText(ending)}.` };
  const state = ending ? endingText(ending) : "the request still waits";
  return { kind: "failed", text: `The reply was cut off. Your answer was not applied: ${state}.` };
}

/** Resolves to what became of an answer. Where its reply is lost, it asks the daemon until it finds out. */
export function sendAnswer(connection: Connection, given: Given, notify: (notice: Notice) => void): Promise<Notice> {
  return connection
    .call("inbox.answer", given)
    .then(
      (): Notice => ({ kind: "done", text: DONE[given.answer] }),
      async (error: unknown) => {
        if (!(error instanceof NoReply)) throw error;
        notify({ kind: "failed", text: "The reply was cut off. Finding out whether your answer was applied…" });
        return noticeAfterCut(given, await endingOnceBack(connection, given.id));
      },
    )
    .catch((error: unknown): Notice => ({ kind: "failed", text: messageOf(error) }));
}
