// Which of the processes in a shared process namespace came from which command.
import { closeSync, fstatSync, openSync } from "node:fs";
import { namesIn, targetAt } from "../../platform/files.js";
import { procText } from "../../platform/proc.js";
import { signalProcess } from "../child.js";

/** A process's start time, which together with its number tells it from any later one. */
function startTimeOf(pid: number): number {
  const stat = procText(pid, "stat");
  return Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ")[19]);
}

const childrenOf = (pid: number): number[] =>
  namesIn(`/proc/${pid}/task`).flatMap(
    (task) => procText(pid, `task/${task}/children`).match(/\d+/g)?.map(Number) ?? [],
  );

const markOf = (pid: number): number | undefined => targetAt(`/proc/${pid}/ns/uts`)?.ino;

/** The marks of the families that are being followed. */
const marks = new Set<number>();

/**
 * A command's first process and all that descends from it. A process whose parent ends is adopted by the
 * namespace's first, and is then known by its mark: the UTS namespace that each command has to itself. One that has
 * shed its mark counts as a member of every family older than itself, so none is ever overlooked.
 */
export class Family {
  private readonly startTime: number;
  /** Keeps the mark's number from being given to another namespace. */
  private readonly markFd: number;
  private readonly mark: number;
  private isClosed = false;

  constructor(
    readonly firstPid: number,
    private readonly adopterPid: number,
  ) {
    this.startTime = startTimeOf(firstPid);
    this.markFd = openSync(`/proc/${firstPid}/ns/uts`, "r");
    this.mark = fstatSync(this.markFd).ino;
    marks.add(this.mark);
  }

  get isAlive(): boolean {
    return this.roots().length > 0;
  }

  /** As they are numbered outside, parents first. */
  members(): number[] {
    const members = this.roots();
    for (const pid of members) members.push(...childrenOf(pid));
    return members;
  }

  signal(name: NodeJS.Signals): void {
    for (const pid of this.members()) signalProcess(pid, name);
  }

  close(): void {
    this.isClosed = true;
    marks.delete(this.mark);
    closeSync(this.markFd);
  }

  private roots(): number[] {
    if (this.isClosed) return [];
    // The first process is looked at first, since its children are adopted before it is gone.
    const first = startTimeOf(this.firstPid) === this.startTime ? [this.firstPid] : [];
    const orphans = childrenOf(this.adopterPid).filter((pid) => {
      const mark = markOf(pid);
      // One that has just ended has no start time, and may have left children that were not listed.
      return mark !== undefined && marks.has(mark) ? mark === this.mark : !(startTimeOf(pid) < this.startTime);
    });
    return [...first, ...orphans];
  }
}
