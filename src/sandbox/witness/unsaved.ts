import { UNSAVED_BECAUSE } from "../../analysis/files/unsavable.js";
import { ruleText } from "../../model/policy.js";
import type { Withheld } from "../../model/withheld.js";
import { entryAt } from "../../platform/files.js";
import { overlap } from "../../platform/paths.js";
import { escapeGlob } from "../../policy/match-path.js";
import { shortPath } from "../../policy/places.js";
import type { Order } from "../order.js";

/** The cause of a failed change to `tried`, where that is read-only because undo could not save it. */
export function unsavedCause({ site, unsaved }: Order, tried: string): Withheld | undefined {
  const { path, why } = unsaved?.find((each) => overlap(each.path, tried)) ?? {};
  if (path === undefined || why === undefined) return undefined;
  const name = shortPath(site, path);
  const what = `changing ${name}, which is read-only since undo cannot save it (${UNSAVED_BECAUSE[why]})`;
  if (site.workspaces.includes(path))
    return { what, rules: [], advice: "Tell the user: `sallyport doctor` says how to mend it." };
  return {
    what,
    rules: [
      ruleText({ action: "write_file", pattern: escapeGlob(name) + (entryAt(path)?.isDirectory() ? "/**" : "") }),
    ],
  };
}
