import { findCheckout } from "../../analysis/site.js";
import { messageOf } from "../../model/errors.js";
import { abridge, visible } from "../../model/text.js";
import { shortPath } from "../../policy/places.js";
import { entryAt } from "../files.js";
import { findOffenders, setAside } from "../layout/sweep.js";
import type { Order } from "../order.js";
import type { Profile } from "../profile.js";
import type { Sandbox } from "./sandbox.js";
import { repositoryGit } from "./staging.js";

const MAX_NAMED = 5;

/** A file that equals the committed one, in a history that the run could not write, came from the user's own checkout. */
async function isCommitted(path: string, { site, env }: Order, profile: Profile): Promise<boolean> {
  const checkout = findCheckout(path);
  if (
    !checkout ||
    !site.checkouts.includes(checkout.root) ||
    profile.writesHistory(checkout.commonDir) ||
    !entryAt(path)?.isFile()
  )
    return false;
  const git = repositoryGit(checkout, env);
  const names = [
    git(["hash-object", "--no-filters", "--", path]),
    git(["rev-parse", "--verify", `HEAD:${path.slice(checkout.root.length + 1)}`]),
  ];
  return Promise.all(names).then(
    ([now, committed]) => now === committed,
    () => false,
  );
}

async function sweep(
  order: Order,
  profile: Profile,
  { baseline }: Sandbox,
  approved: ReadonlySet<string>,
): Promise<string[]> {
  const store = `${order.site.stateDir}/set-aside/${new Date().toISOString().replaceAll(":", "-")}`;
  const moved: string[] = [];
  const failures: string[] = [];
  for (const path of findOffenders(baseline, profile)) {
    if (approved.has(path) || (await isCommitted(path, order, profile))) continue;
    try {
      setAside(path, baseline, store);
      moved.push(shortPath(order.site, path));
    } catch (error) {
      failures.push(visible(`a protected file appeared at ${path} and could not be removed: ${messageOf(error)}`));
    }
  }
  if (moved.length === 0) return failures;
  const more = moved.length > MAX_NAMED ? ` and ${moved.length - MAX_NAMED} more` : "";
  const names = visible(abridge(moved.slice(0, MAX_NAMED).join(", "), 500));
  return [
    `contained code may not create or change a protected file, so that was undone: removed ${names}${more} (kept in ${store}).`,
    ...failures,
  ];
}

/**
 * Brings the disk to what the run was allowed to leave, and returns the notes for the agent. `approved` holds the
 * paths that other commands had leave to write meanwhile.
 */
export async function tidy(
  order: Order,
  profile: Profile,
  sandbox: Sandbox,
  approved: ReadonlySet<string>,
): Promise<string[]> {
  const mayHaveWritten =
    sandbox.baseline.roots.some((root) => profile.accessTo(root) === "write") ||
    profile.granted.length > 0 ||
    order.policy.allow.length > 0;
  const notes = mayHaveWritten ? await sweep(order, profile, sandbox, approved) : [];
  for (const staging of sandbox.stagings) {
    await staging
      .publish()
      .catch((error) => notes.push(visible(`what was staged in the sandbox was dropped: ${messageOf(error)}`)));
  }
  return notes;
}
