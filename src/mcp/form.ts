import { questionLines } from "../gate/channels/question.js";
import { asObject, isObject, type JsonObject } from "../model/json.js";
import type { GrantScope } from "../model/policy.js";
import type { Request } from "../store/requests.js";

export const ELICIT = "elicitation/create";

/** Whether a client with these capabilities shows forms. An empty `elicitation` is the older way to say so. */
export function showsForms(capabilities: unknown): boolean {
  const { elicitation } = asObject(capabilities);
  return isObject(elicitation) && (elicitation.form !== undefined || elicitation.url === undefined);
}

/** `approve` is required and has no default, because some clients accept a form by themselves when it needs nothing. */
export function formFor(request: Request): JsonObject {
  const remember = {
    type: "string",
    title: "For how long",
    enum: ["once", "session", "always"],
    default: "once",
  };
  return {
    mode: "form",
    message: ["Sallyport asks:", ...questionLines(request)].join("\n"),
    requestedSchema: {
      type: "object",
      properties: {
        approve: { type: "boolean", title: "Allow this call" },
        ...(request.rules.length > 0 && { remember }),
      },
      required: ["approve"],
    },
  };
}

/** Undefined where nobody said yes or no: the form was dismissed, failed, or came back without its required field. */
export function answerIn(reply: unknown): GrantScope | "reject" | undefined {
  const { action, content } = asObject(reply);
  const { approve, remember } = asObject(content);
  if (action === "decline" || (action === "accept" && approve === false)) return "reject";
  if (action !== "accept" || approve !== true) return undefined;
  return remember === "session" || remember === "always" ? remember : "once";
}
