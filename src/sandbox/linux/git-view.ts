import type { Checkout } from "../../analysis/site.js";
import { randomId } from "../../platform/hash.js";
import { findSystemProgram } from "../../platform/programs.js";
import { ownGitCommands } from "../git-view/door.js";
import { checkoutsOf, GitView, usualViewFor, type ViewRequest } from "../git-view/view.js";
import type { Mounts } from "../layout/mounts.js";
import type { Release } from "../tidy/holds.js";
import { openGitDoor } from "./git-door.js";

/** Puts a view in place of each checkout's git directory, and gives the line's own git commands their way out. */
export async function viewRepositories(request: ViewRequest, mounts: Mounts, releases: Release[]): Promise<GitView[]> {
  const { order, env, profile, hidden, scratch } = request;
  const checkouts = checkoutsOf(order, profile).sort((a, b) => a.commonDir.length - b.commonDir.length);
  const isOpened = ({ gitDir, commonDir }: Checkout): boolean => [gitDir, commonDir].some(profile.writesHistory);
  const commands = checkouts.some(isOpened) ? [] : ownGitCommands(order);
  const usual = usualViewFor(order, commands);
  const views = checkouts.map((checkout) => {
    const terms = { checkout, profile, env: order.env, hidden, scratch: `${scratch}/${randomId()}` };
    return new GitView(order, isOpened(checkout) ? "history" : usual, terms);
  });
  for (const view of views) await view.lay(mounts);
  if (commands.length > 0 && findSystemProgram("git", order.env) !== undefined) {
    const { gitDir } = profile.toolbox;
    const door = { order, env, commands, views, gitDir, scratch: `${scratch}/door`, inside: "/run/sallyport/" };
    releases.push(await openGitDoor(door, mounts));
  }
  return views;
}
