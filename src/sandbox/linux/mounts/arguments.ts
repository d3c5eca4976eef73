import { SallyportError } from "../../../model/errors.js";
import { ancestorsOf } from "../../../platform/files.js";
import { type Mount, type Mounts, mountAbove, showsDisk } from "../../layout/mounts.js";
import { hasManyMasks, MASK } from "./masks.js";

/** bubblewrap takes 9,000 arguments, and slows down long before that. */
const MAX_MOUNTS = 2000;
const MAX_MASKS = 20_000;

/** Root may change these even with no capabilities. */
const KERNEL_SETTINGS = ["/proc/sys", "/proc/sysrq-trigger"].flatMap((path) => ["--ro-bind-try", path, path]);

/**
 * By writable mount, the directories between it and the mounts below it. Renaming one would carry a hidden or
 * protected file to a name that no rule knows, and free its old name.
 */
function pinsOf(mounts: Mounts): Map<string, Set<string>> {
  const pins = new Map<string, Set<string>>();
  for (const path of mounts.keys()) {
    const base = mountAbove(mounts, path);
    const mount = mounts.get(base ?? "");
    if (base === undefined || !showsDisk(mount) || !mount.isWritable) continue;
    for (const ancestor of ancestorsOf(path).filter(({ length }) => length > base.length)) {
      pins.set(base, (pins.get(base) ?? new Set()).add(ancestor));
    }
  }
  return pins;
}

function argumentsFor(path: string, mount: Mount): string[] {
  switch (mount.kind) {
    case "bind":
      return [mount.isWritable ? "--bind" : "--ro-bind", mount.source ?? path, path];
    case "empty":
      return ["--tmpfs", path];
    case "blocked":
      return ["--ro-bind", MASK, path];
    case "device":
      return ["--dev-bind", path, path];
    case "link":
      return ["--symlink", mount.target, path];
    case "dev":
      return ["--dev", path];
    case "proc":
      return ["--proc", path, ...(process.getuid?.() === 0 ? KERNEL_SETTINGS : [])];
  }
}

/**
 * A directory cannot be renamed while anything is mounted on it, even a mount that has since been covered. So pins
 * are mounted and then covered, which leaves files free to move across them.
 */
function pinned(own: readonly string[], pins: ReadonlySet<string> | undefined): string[] {
  if (!pins) return [...own];
  return [
    ...own,
    ...[...pins]
      .sort()
      .reverse()
      .flatMap((pin) => ["--tmpfs", pin]),
    ...own,
  ];
}

export function mountArguments(mounts: Mounts): string[] {
  const pins = pinsOf(mounts);
  const isLate = hasManyMasks(mounts);
  const sorted = [...mounts]
    .filter(([, { kind }]) => !isLate || kind !== "blocked")
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const count = [...pins.values()].reduce((sum, { size }) => sum + size, sorted.length);
  for (const [needed, most] of [
    [count, MAX_MOUNTS],
    [mounts.size - sorted.length, MAX_MASKS],
  ] as const) {
    if (needed <= most) continue;
    throw new SallyportError(
      "limit-reached",
      `The sandbox would have to hide or protect ${needed} separate paths, and can take ${most}. ` +
        "Name whole directories in file rules, or allow the files that are no secrets.",
    );
  }
  const sealed = sorted.filter(([, mount]) => mount.kind === "empty" && !mount.isWritable).map(([path]) => path);
  return [
    ...sorted.flatMap(([path, mount]) => pinned(argumentsFor(path, mount), pins.get(path))),
    ...[...sealed, "/"].flatMap((path) => ["--remount-ro", path]),
  ];
}
