import type { Sender } from "../hosts/host.js";
import { claudeDenial } from "../hosts/translate.js";
import { messageOf } from "../model/errors.js";
import type { JsonObject } from "../model/json.js";
import { redact } from "../model/redact.js";
import { visible } from "../model/text.js";

export interface HookAnswer {
  readonly stdout: string;
  readonly stderr: string;
  readonly exitCode: number;
}

export const EXIT_BLOCK = 2;

/** Starts the reason when the gate itself is at fault, rather than the call. */
export const FAILURE = "Sallyport could not judge this call, so it is stopped.";

/** Refuses three ways at once, since each host overlooks one of them in some state. */
export const refuse = (host: Sender | undefined, reason: string, payload: JsonObject = {}): HookAnswer => ({
  stdout: `${JSON.stringify(host?.adapter.deny(reason, payload) ?? claudeDenial(reason))}\n`,
  stderr: `${reason}\n`,
  exitCode: EXIT_BLOCK,
});

export const causeOf = (error: unknown): string => redact(messageOf(error)).split("\n").map(visible).join("\n");

export const refuseForFailure = (host: Sender | undefined, error: unknown, payload: JsonObject = {}): HookAnswer =>
  refuse(host, `${FAILURE} ${causeOf(error)}\nTell the user: \`sallyport doctor\` shows what to mend.`, payload);
