import type { Checkout } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { randomId } from "../../platform/hash.js";
import { findSystemProgram } from "../../platform/programs.js";
import type { Profile } from "../../policy/profile.js";
import { checkoutsOf, GitView, usualViewFor } from "../git-view/view.js";
import type { Mounts } from "../layout/mounts.js";
import type { Order } from "../order.js";
import type { Release } from "../tidy/holds.js";
import { openGitDoor, ownGitCommands } from "./git-door.js";

export interface ViewRequest {
  readonly order: Order;
  /** The environment that the line would have with no sandbox. */
  readonly env: Environment;
  readonly profile: Profile;
  /** The paths in the workspace that the sandbox hides. */
  readonly hidden: readonly string[];
  readonly scratch: string;
}

/** Puts a view in place of each checkout's git directory, and gives the line's own git commands their way out. */
export async function viewRepositories(request: ViewRequest, mounts: Mounts, releases: Release[]): Promise<GitView[]> {
  const { order, env, profile, hidden, scratch } = request;
  const checkouts = checkoutsOf(order, profile).sort((a, b) => a.commonDir.length - b.commonDir.length);
  const isOpened = ({ gitDir, commonDir }: Checkout): boolean => [gitDir, commonDir].some(profile.writesHistory);
  const commands = checkouts.some(isOpened) ? [] : ownGitCommands(order);
  const usual = commands.length > 0 ? "following" : usualViewFor(order);
  const views = checkouts.map((checkout) => {
    const terms = { checkout, profile, env: order.env, hidden, scratch: `${scratch}/${randomId()}` };
    return new GitView(order, isOpened(checkout) ? "history" : usual, terms);
  });
  for (const view of views) await view.lay(mounts);
  if (commands.length > 0 && findSystemProgram("git", order.env) !== undefined) {
    const { gitDir } = profile.toolbox;
    releases.push(await openGitDoor({ order, env, commands, views, gitDir, scratch: `${scratch}/door` }, mounts));
  }
  return views;
}
