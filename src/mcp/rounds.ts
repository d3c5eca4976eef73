import { applyEdits, modify } from "jsonc-parser";
import type { Clearance } from "../model/clearance.js";
import { asObject, type JsonObject } from "../model/json.js";
import { RecentMap } from "../model/memory.js";
import { canonicalJson, randomId, sha256 } from "../platform/hash.js";
import { askedKeys } from "../policy/decide.js";
import type { Request as Question } from "../store/requests.js";
import { ELICIT, formFor } from "./form.js";
import { type Request, type Response, success } from "./message.js";

const STATE_PREFIX = "sallyport:";
const FORM_KEY = "sallyport_approval";
const LIFETIME_MS = 60 * 60 * 1000;
const MAX_OPEN = 1000;

/** What a client adds to a request when it repeats it. */
const retryFields = ({ params }: Request): JsonObject => ({
  requestState: params.requestState,
  inputResponses: params.inputResponses,
});

function withFields(request: Request, fields: JsonObject): Request {
  const text = Object.entries(fields).reduce(
    (edited, [key, value]) => applyEdits(edited, modify(edited, ["params", key], value, {})),
    request.text,
  );
  return { ...request, params: { ...request.params, ...fields }, text };
}

/** Values that can be taken once, for a while. */
class Tickets<Value> {
  private readonly open = new RecentMap<string, { readonly value: Value; readonly expires: number }>(MAX_OPEN);

  put(key: string, value: Value): void {
    this.open.set(key, { value, expires: Date.now() + LIFETIME_MS });
  }

  take(key: string): Value | undefined {
    const ticket = this.open.get(key);
    this.open.delete(key);
    return ticket && ticket.expires > Date.now() ? ticket.value : undefined;
  }
}

/** The same for every round of one call, and different for any other call. */
const keyOf = ({ method, params }: Request, state: unknown): string =>
  sha256(canonicalJson([method, params.name, params.arguments ?? {}, params.uri, state]));

export interface Round {
  /** As the server should get it: with its own state, and none of the proxy's. */
  readonly request: Request;
  /** The proxy's question, where this round answers one, and the form as it came back. */
  readonly answers?: { readonly asked: Question; readonly reply: unknown };
  /** Where this round answers the server's own question: the effects that the call was cleared for. */
  readonly clearedFor?: readonly string[];
}

/**
 * In the stateless protocol a question is a result, and its answer a repeat of the request. What the client sends
 * back is only a key to what is kept here, so a state that is forged, replayed or moved to another call finds nothing.
 */
export class Rounds {
  private readonly questions = new Tickets<{ readonly asked: Question; readonly fields: JsonObject }>();
  private readonly continuations = new Tickets<readonly string[]>();

  ask(request: Request, asked: Question): Response {
    const requestState = STATE_PREFIX + randomId(16);
    this.questions.put(keyOf(request, requestState), { asked, fields: retryFields(request) });
    const inputRequests = { [FORM_KEY]: { method: ELICIT, params: formFor(asked) } };
    return success(request.id, { resultType: "input_required", inputRequests, requestState });
  }

  /** Where the server has a question of its own, the call's next round needs no second approval. */
  observe(request: Request, { verdict }: Clearance, { result }: Response): void {
    if (result?.resultType !== "input_required" || verdict.override !== "approval") return;
    this.continuations.put(keyOf(request, result.requestState), askedKeys(verdict));
  }

  read(request: Request): Round {
    const { requestState, inputResponses } = request.params;
    const isOurs = typeof requestState === "string" && requestState.startsWith(STATE_PREFIX);
    const reply = asObject(inputResponses)[FORM_KEY];
    if (!isOurs) {
      const isRepeat = requestState !== undefined || inputResponses !== undefined;
      return { request, clearedFor: isRepeat ? this.continuations.take(keyOf(request, requestState)) : undefined };
    }
    const question = this.questions.take(keyOf(request, requestState));
    return {
      request: withFields(request, question?.fields ?? { requestState: undefined, inputResponses: undefined }),
      answers: question && { asked: question.asked, reply },
    };
  }
}
