import type { Clearance } from "../model/clearance.js";
import { shellQuote, visible } from "../model/text.js";
import { mayChangeDirectory, orderOf, undoDue } from "./order.js";
import { issueTicket, wrapperCommand } from "./tickets.js";

const MINUTE_MS = 60_000;
const LIFETIME_MS = 15 * MINUTE_MS;
/** The host's own prompt stands between the hook and the run, and people walk away from prompts. */
const ASKED_LIFETIME_MS = 12 * 60 * MINUTE_MS;

/**
 * The command that a host's shell tool should run in place of the cleared one, or undefined where that may run as
 * it is. It works in bash and zsh, and only once.
 */
export function wrapForHost(clearance: Clearance): string | undefined {
  const { analysis, call, verdict } = clearance;
  const isContained = verdict.confinement.kind === "whole" || verdict.confinement.kind === "split";
  if (analysis.script === undefined) return undefined;
  if (!isContained && undoDue(clearance) === "none" && analysis.script === call.input.command) return undefined;

  const lifetimeMs = verdict.decision === "ask" ? ASKED_LIFETIME_MS : LIFETIME_MS;
  const followsDirectory = mayChangeDirectory(analysis.script);
  const wrapper = wrapperCommand(issueTicket({ order: orderOf(clearance), followsDirectory }, lifetimeMs));
  const caption = `: ${shellQuote(analysis.script.split("\n").map(visible).join("\n"))}`;
  if (!followsDirectory) return `${caption}; ${wrapper}`;
  // The wrapper prints a `cd` on descriptor 3, for the host's shell to run.
  return `${caption}; { eval "$(${wrapper} 3>&1 1>&4 4>&- || echo "(exit $?)")"; } 4>&1`;
}

/** For a host that cannot rewrite a command: takes the undo point now, where one is due. */
export async function takeUndoPoint(clearance: Clearance): Promise<void> {
  if (undoDue(clearance) === "none") return;
  const { pointBefore } = await import("./undo/before.js");
  await pointBefore(orderOf(clearance));
}
