import { basename } from "node:path";
import { redact } from "../model/redact.js";
import { abridge } from "../model/text.js";
import type { Database } from "../store/database.js";
import { getRecord, putRecord, type RecordKey } from "../store/records.js";
import type { Request } from "../store/requests.js";
import type { Daemon } from "./daemon.js";
import { warn } from "./faults.js";

const TIMEOUT_MS = 10_000;
const QUIET_MS = 60_000;

/** A chat service reads markup and mentions in what it is sent. */
const plainWords = (text: string): string => abridge(redact(text).replace(/[^\p{L}\p{N}._/-]+/gu, " "), 80);

/** Of the daemons that share a store, and of the calls on one card, the first announces it. */
function isFirstToAnnounce(database: Database, card: string): Promise<boolean> {
  const key: RecordKey<true> = ["announced", card];
  return database.transaction(async (sql) => {
    if (await getRecord(sql, key)) return false;
    await putRecord(sql, key, true, QUIET_MS);
    return true;
  });
}

/** Redaction goes by shape, so the call itself is left out altogether. The link signs nobody in. */
function announcement(request: Request, url: string): object {
  const { asking, fingerprint, risk } = request;
  const agent = plainWords(request.agent);
  const project = plainWords(basename(request.workspace));
  const text = `Sallyport: ${agent} is waiting for an answer in ${project} (${risk} risk): ${url}`;
  return { event: "permission.requested", text, url, asking, fingerprint, agent, project, risk };
}

/** Posts word of a waiting request. It never rejects: the request waits in the inbox either way. */
export async function announce({ keeper, url }: Daemon, webhook: string, request: Request): Promise<void> {
  try {
    if (!(await isFirstToAnnounce(keeper.database, request.asking))) return;
    const response = await fetch(webhook, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(announcement(request, `${url}/`)),
      redirect: "error",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`it answered with status ${response.status}`);
  } catch (error) {
    warn("the webhook failed", error);
  }
}
