import type { Scope } from "../../model/policy.js";
import { splitWords } from "../../policy/wildcard.js";
import { runsAnything } from "../../programs/runs-anything.js";

/** Starts of commands that cannot run code of the agent's choosing, and still reach any host or the whole machine. */
const SWEEPING = /^(?:curl|wget|gh|gh api|aws|gcloud|az|kubectl|terraform|scp|rsync|kill|pkill|sudo .*)$/;

export type Breadth = "runs-anything" | "sweeping";

/** How an allow rule is broader than it may look. */
export function breadthOf({ action, pattern }: Scope): Breadth | undefined {
  const words = action === "command" ? (splitWords(pattern) ?? []) : [];
  const open = words.findIndex((word) => word.length > 1);
  if (open === -1) return undefined;
  const start = words.slice(0, open + 1).flatMap(([text]) => (text ? text : []));
  if (runsAnything(start)) return "runs-anything";
  return SWEEPING.test(start.join(" ")) ? "sweeping" : undefined;
}
