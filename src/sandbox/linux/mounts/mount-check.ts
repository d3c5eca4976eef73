// bubblewrap follows links, so code that is already running could swap a file for one between the survey and the
// mount, and have a hidden file mounted in plain sight. The kernel's own table shows what was really mounted.
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { decode } from "../../../platform/bytes.js";
import { ancestorsOf } from "../../../platform/files.js";
import { type Mounts, mountAbove, showsDisk } from "../../layout/mounts.js";

/** By mount point, the device and the path on it. Of stacked mounts, the top one. */
export type MountTable = ReadonlyMap<string, { readonly device: string; readonly root: string }>;

const unescaped = (field: string): string =>
  field.replace(/\\([0-7]{3})/g, (_escape, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));

export function mountTableOf(process: number | "self"): MountTable {
  const rows = decode(readFileSync(`/proc/${process}/mountinfo`))
    .trimEnd()
    .split("\n");
  return new Map(
    rows.map((row) => {
      const [, , device = "", root = "", point = ""] = row.split(" ");
      return [unescaped(point), { device, root: unescaped(root) }];
    }),
  );
}

/** The first mount, of those in directories that contained code can write, that is missing or shows another file. */
export function findMisplaced(planned: Mounts, outside: MountTable, inside: MountTable): string | undefined {
  return [...planned].find(([path, mount]) => {
    const above = planned.get(mountAbove(planned, path) ?? "");
    if (above?.kind !== "bind" || !above.isWritable || mount.kind === "link") return false;
    const made = inside.get(path);
    if (!made || !showsDisk(mount)) return !made;
    const point = [path, ...ancestorsOf(path)].find((each) => outside.has(each)) ?? "/";
    const disk = outside.get(point);
    return disk !== undefined && (made.device !== disk.device || made.root !== join(disk.root, relative(point, path)));
  })?.[0];
}
