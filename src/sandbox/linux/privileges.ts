import { profileOf } from "../../policy/profile.js";
import type { Grounds } from "../grounds.js";
import type { Order } from "../order.js";
import { userKindFor } from "./isolation.js";

/**
 * Equal for commands that were given the same. Only those share a user namespace, since a process can read the
 * memory, the variables and the files of any other in its own.
 */
export function privilegesOf(order: Order, { profile, network, variables, authorityFiles }: Grounds): string {
  const { policy, site, env } = order;
  const { gitDir } = profile.toolbox;
  const plain = profileOf({ ...order, findings: [] }, profile.toolbox);
  const opened = profile.granted
    .filter((effect) => "connects" in effect || !["write", effect.kind].includes(plain.accessTo(effect.path)))
    .map(({ kind, path, tree }) => [kind, path, tree !== undefined]);
  const approved = order.findings.filter(({ decision }) => decision === "ask").map(({ effect }) => effect);
  const upstream = Object.entries(env).filter(([name]) => /^(?:https?|no)_proxy$/i.test(name));
  return JSON.stringify([
    [policy.tier, policy.ceiling, policy.allow, policy.ask, policy.deny],
    [site, userKindFor(site)],
    [opened, approved, [...variables], gitDir !== undefined && profile.writesHistory(gitDir)],
    order.startedByGit !== undefined,
    [network.key, upstream, authorityFiles],
  ]);
}
