import type { Clearance } from "../model/clearance.js";
import type { Effect } from "../model/effect.js";
import { shellQuote, visible } from "../model/text.js";
import { pointOrderOf, reachOfCall } from "../undo/due.js";
import { mayChangeDirectory, orderOf } from "./order.js";
import { issueTicket, type Ticket, wrapperCommand } from "./tickets.js";

const MINUTE_MS = 60_000;
const LIFETIME_MS = 15 * MINUTE_MS;
/** The host's own prompt stands between the hook and the run, and people walk away from prompts. */
const ASKED_LIFETIME_MS = 12 * 60 * MINUTE_MS;

export interface WrapOptions extends Pick<Ticket, "hasEventAfter" | "inboxCaller"> {
  /** The host's shell keeps its directory from one call to the next, so a `cd` must reach it. True unless set. */
  readonly keepsDirectory?: boolean;
}

type Judged = Omit<Clearance, "entry" | "agent" | "session">;

/** Applications log their settings, so this output is worth masking. */
const printsLogs = ({ kind, command }: Effect): boolean =>
  kind === "service-read" &&
  command?.words.some((word) => /^(?:logs|logging|--log(?:-failed)?|journalctl)$/.test(word)) === true;

const cannotRunAsItIs = ({ analysis, call, verdict: { confinement, effects } }: Judged): boolean =>
  confinement.kind === "whole" ||
  confinement.kind === "split" ||
  analysis.script !== call.input.command ||
  effects.some(printsLogs);

/** False for a call that may run as it is: not contained, with no undo point due and nothing to unwrap or mask. */
export const needsWrapper = (judged: Judged): boolean =>
  judged.analysis.script !== undefined && (cannotRunAsItIs(judged) || reachOfCall(judged).length > 0);

/** A person reads this in the host's prompt, where each single quote inside single quotes would take four signs. */
const readablyQuoted = (text: string): string =>
  text.includes("'") && !/["$`\\!]/.test(text) ? `"${text}"` : shellQuote(text);

const lifetimeOf = ({ verdict }: Clearance): number => (verdict.decision === "ask" ? ASKED_LIFETIME_MS : LIFETIME_MS);

/** A ticket for any cleared shell call. It is of no use without the key in its name. */
export const sealedTicketFor = (clearance: Clearance, terms: Pick<Ticket, "inboxCaller">): string =>
  issueTicket({ order: orderOf(clearance), ...terms }, lifetimeOf(clearance), true);

/** The command that a host's shell tool should run in place of the cleared one. It works once, in bash or zsh. */
export function wrapForHost(
  clearance: Clearance,
  { keepsDirectory = true, ...terms }: WrapOptions = {},
): string | undefined {
  if (clearance.analysis.script === undefined) return undefined;
  const undo = pointOrderOf(clearance);
  if (!undo && !cannotRunAsItIs(clearance)) return undefined;
  const order = orderOf(clearance, undo);
  const followsDirectory = keepsDirectory && mayChangeDirectory(order.script);
  const wrapper = wrapperCommand(order, issueTicket({ order, followsDirectory, ...terms }, lifetimeOf(clearance)));
  const caption = `: ${readablyQuoted(
    String(clearance.call.input.command ?? order.script)
      .split("\n")
      .map(visible)
      .join("\n"),
  )}`;
  if (!followsDirectory) return `${caption}; ${wrapper}`;
  // The wrapper prints a `cd` on descriptor 3, for the host's shell to run.
  return `${caption}; { eval "$(${wrapper} 3>&1 1>&4 4>&- || echo "(exit $?)")"; } 4>&1`;
}
