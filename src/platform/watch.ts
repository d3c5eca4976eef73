// Tells which directories have changed, so that a long-lived process need not look at the rest.
import { type FSWatcher, type PathLike, statfsSync, watch } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { decode, systemPath } from "./bytes.js";
import { textAt } from "./files.js";

/** ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS and bcachefs. Other file systems can be changed from another machine. */
const LOCAL = new Set([0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010, 0xca451a4e]);

/** `name` is the entry that changed. Without one, anything in the directory may have. */
export type OnChange = (name?: string) => void;

/** The kernel keeps one queue of events for the whole process, so these are the process's too. */
const listeners = new Map<FSWatcher, OnChange>();
let eventsThisTurn = 0;
let limits: { watches: number; events: number } | undefined;

/** A quarter of each, since the user's editor and dev server need watches too. */
const shareOf = (setting: string): number => Number(textAt(`/proc/sys/fs/inotify/${setting}`) ?? 0) / 4;

/** Node does not report a full queue. It reads the whole queue in one turn, so a turn with that many events shows it. */
function countEvent(): void {
  eventsThisTurn += 1;
  if (eventsThisTurn > 1) return;
  setImmediate(() => {
    const mayHaveLost = eventsThisTurn >= (limits?.events ?? 0);
    eventsThisTurn = 0;
    if (mayHaveLost) for (const onChange of [...listeners.values()]) onChange();
  });
}

/**
 * Reports changes to a directory's entries and to the files among them, until the returned function is called.
 * Undefined where that cannot be relied on, and the caller must look for itself. Watch first and list afterwards, and
 * watch again after a change, since the path may by then be another directory. A write through a memory map, or
 * through a hard link in another directory, is not reported.
 */
export function watchDirectory(directory: PathLike, onChange: OnChange): (() => void) | undefined {
  limits ??= { watches: shareOf("max_user_watches"), events: shareOf("max_queued_events") };
  if (listeners.size >= limits.watches) return undefined;
  try {
    if (!LOCAL.has(statfsSync(systemPath(directory)).type)) return undefined;
    const watcher = watch(systemPath(directory), { persistent: false, encoding: "buffer" }, (_event, name) => {
      countEvent();
      onChange(name ? decode(name) : undefined);
    });
    watcher.on("error", () => onChange());
    listeners.set(watcher, onChange);
    return () => {
      // Ending a watch puts an event in the queue.
      if (listeners.delete(watcher)) countEvent();
      watcher.close();
    };
  } catch {
    return undefined;
  }
}

/** Settles once every change made before this call has been reported: the kernel queues an event as it makes the change. */
export async function changesReported(): Promise<void> {
  // One turn to leave this one, one that reads the queue, and one for `countEvent`.
  for (let turn = 0; turn < 3; turn++) await nextTurn();
}
