import type { Site } from "../../model/site.js";
import { entryAt } from "../../platform/files.js";

/**
 * A sandbox has a user namespace of its own, where no other user's files can be written. So where root works in
 * another user's checkout, as it often does in a container, it does without, and keeps only its leave to use files.
 */
export type UserKind = "separate" | "root";

export const userKindFor = ({ root }: Site): UserKind =>
  process.getuid?.() === 0 && (entryAt(root)?.uid ?? 0) !== 0 ? "root" : "separate";

export const userOptions = (kind: UserKind): string[] =>
  kind === "separate"
    ? ["--unshare-user", "--cap-drop", "ALL"]
    : ["--cap-drop", "ALL", "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER"];

/** Without a session of its own, contained code could signal the host's process group and type into its terminal. */
export const ISOLATION = ["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--new-session"];

/** What `nsenter` needs to join a holder's network. */
export const joinOptions = (pid: number, kind: UserKind): string[] => [
  ...["-t", String(pid), "-n"],
  ...(kind === "separate" ? ["-U", "--preserve-credentials"] : []),
];
