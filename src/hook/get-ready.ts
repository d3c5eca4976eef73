// A new helper must read the whole workspace before its first command. It can do that while the model thinks.
import { existsSync } from "node:fs";
import { findCheckout } from "../analysis/site.js";
import { judge } from "../gate/judge.js";
import type { Caller } from "../gate/situation.js";
import { findSystemProgram } from "../platform/programs.js";
import { helperDirectory } from "../sandbox/linux/protocol.js";
import { type Order, termsOf } from "../sandbox/order.js";
import { reachOfCall } from "../undo/due.js";
import type { Hearing } from "./hearing.js";

/** It is only judged, for the terms that ordinary code would get. */
const SOME_CODE = { tool: "Bash", input: { command: "node -e 0" } };

/**
 * Starts the repository's helper where there is none, and does not wait for its work. Outside a checkout, as in a
 * folder of downloads, code may never run, and reading it all would be for nothing.
 */
export async function getSandboxReady(caller: Caller, { keeper, options, env }: Hearing): Promise<void> {
  if (process.platform !== "linux" || env.SALLYPORT_NO_RESIDENT || !findSystemProgram("bwrap", env)) return;
  const situation = await keeper.situation({ ...caller, sandbox: "own" });
  const { site } = situation;
  if (existsSync(`${helperDirectory({ site })}/socket`) || findCheckout(site.root)?.root !== site.root) return;
  if (options.host.inspection.sandbox({ env, startDir: caller.startDir, root: site.root }, true) !== "own") return;
  const judged = await judge(keeper.database, situation, SOME_CODE);
  const { confinement } = judged.verdict;
  if (confinement.kind !== "whole") return;
  const order: Order = { ...termsOf(judged), entry: "", script: "", cwd: site.root, confinement };
  const request = { kind: "get-ready", order, needsPoints: reachOfCall(judged) === "all" } as const;
  const { converse } = await import("../sandbox/linux/connect.js");
  (await converse(order, request, true))?.channel.close();
}
