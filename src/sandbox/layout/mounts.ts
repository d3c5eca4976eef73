import { ancestorsOf, innermost } from "../../platform/files.js";

export type Mount =
  /** `source` is set where something else stands in for the path. */
  | { readonly kind: "bind"; readonly isWritable: boolean; readonly source?: string }
  /** An empty directory that lasts for the run. */
  | { readonly kind: "empty"; readonly isWritable: boolean }
  /** A file that cannot be opened. */
  | { readonly kind: "blocked" }
  | { readonly kind: "link"; readonly target: string }
  /** One of the machine's devices, which can be opened. */
  | { readonly kind: "device" }
  | { readonly kind: "dev" | "proc" };

/** By path. What has no mount above it does not exist in the sandbox. */
export type Mounts = Map<string, Mount>;

export const mountAbove = (mounts: Mounts, path: string): string | undefined =>
  ancestorsOf(path).find((ancestor) => mounts.has(ancestor));

/** The mount that decides what the sandbox has at this path. */
export const mountAt = (mounts: Mounts, path: string): Mount | undefined =>
  mounts.get(path) ?? mounts.get(mountAbove(mounts, path) ?? "");

/** Whether the mount shows the user's own files at their own path. */
export const showsDisk = (mount: Mount | undefined): mount is Mount & { kind: "bind" } =>
  mount?.kind === "bind" && mount.source === undefined;

/** Whether the sandbox shows the user's own file at this path. */
export const isShown = (mounts: Mounts, path: string): boolean => showsDisk(mountAt(mounts, path));

/** The paths in these directories that the sandbox hides. */
export const hiddenIn = (mounts: Mounts, directories: readonly string[]): string[] =>
  [...mounts]
    .filter(([path, { kind }]) => (kind === "blocked" || kind === "empty") && innermost(directories, path))
    .map(([path]) => path);
