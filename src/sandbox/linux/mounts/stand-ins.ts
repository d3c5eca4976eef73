// What the sandbox shows in place of things that it hides.
import { writeFileSync } from "node:fs";
import { resolveExisting } from "../../../analysis/site.js";
import { isCode } from "../../../model/effect.js";
import { ancestorsOf, entryAt } from "../../../platform/files.js";
import type { Grounds } from "../../grounds.js";
import { isShown, type Mounts } from "../../layout/mounts.js";
import type { Order } from "../../order.js";
import { EMPTY_MASK, hasManyMasks } from "./masks.js";

const isBehindLink = (mounts: Mounts, path: string): boolean =>
  [path, ...ancestorsOf(path)].some((each) => mounts.get(each)?.kind === "link");

/** Hidden settings files are replaced by copies that hold no credentials. */
export function addSettings({ copied }: Grounds, mounts: Mounts, scratch: string): void {
  for (const [index, { path, harmless }] of copied.entries()) {
    const place = isShown(mounts, ancestorsOf(path)[0] ?? "") ? resolveExisting(path) : path;
    if (isBehindLink(mounts, place)) continue;
    writeFileSync(`${scratch}/setting-${index}`, harmless);
    mounts.set(place, { kind: "bind", source: `${scratch}/setting-${index}`, isWritable: false });
  }
}

export const isPlainSearch = ({ findings }: Order): boolean =>
  findings.some(({ effect }) => effect.kind === "read" && effect.passing) &&
  !findings.some(({ effect }) => isCode(effect));

/** A search should pass over a hidden file in silence, so where no code runs, each is an empty one. */
export function emptyHiddenFiles(mounts: Mounts, scratch: string): void {
  writeFileSync(`${scratch}/empty`, "");
  const blocked = [...mounts].flatMap(([path, { kind }]) => (kind === "blocked" ? path : []));
  for (const path of hasManyMasks(mounts) ? [EMPTY_MASK] : blocked)
    mounts.set(path, { kind: "bind", source: `${scratch}/empty`, isWritable: false });
}

/** A read-only mount does not stop a connection to a socket on it, so each one in sight is covered. */
export function blockSockets(paths: Iterable<string>, mounts: Mounts): void {
  for (const name of paths) {
    const path = resolveExisting(name);
    if (isShown(mounts, path) && entryAt(path)?.isSocket()) mounts.set(path, { kind: "blocked" });
  }
}

/** The command starts in its own directory even where it may not see what is in it. */
export function addDirectory(cwd: string, mounts: Mounts): void {
  if (
    cwd !== "/" &&
    !mounts.has(cwd) &&
    !isShown(mounts, cwd) &&
    ![...mounts.keys()].some((path) => path.startsWith(`${cwd}/`))
  ) {
    mounts.set(cwd, { kind: "empty", isWritable: false });
  }
}
