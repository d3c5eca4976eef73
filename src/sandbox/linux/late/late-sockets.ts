// The sockets that the user's programs open while a sandbox lives, such as an SSH agent's or tmux's in temp.
import { basename, resolve } from "node:path";
import { resolveExisting } from "../../../analysis/site.js";
import { entryAt, identityAt, linkAt, namesIn } from "../../../platform/files.js";
import { isShown, type Mounts } from "../../layout/mounts.js";
import { namedForOpening } from "../../layout/openings.js";
import type { Search } from "../../layout/search.js";
import type { Order } from "../../order.js";
import { socketsAmong } from "../../tidy/own-sockets.js";
import { isPlainName, socketsHeldBy, unixSocketsOf } from "../socket-tables.js";

export interface LateSocket {
  readonly path: string;
  /** As the kernel lists it. */
  readonly name: string;
}

export class LateSockets {
  /** The kernel's numbers of the sockets that have been dealt with. */
  private seen: ReadonlySet<number> = new Set();
  /** By path, the socket file that a mount covers. */
  private readonly covered = new Map<string, string | undefined>();

  constructor(
    private readonly order: Order,
    private readonly mounts: Mounts,
    private readonly search: Search,
    covered: readonly string[],
  ) {
    for (const path of covered) this.covered.set(path, identityAt(path));
  }

  /** Those in the sandbox's sight that no rule opens, each once. Contained code's own are in another table. */
  takeNew(): LateSocket[] {
    const table = unixSocketsOf("self");
    const names = new Set(table.flatMap(({ path, inode }) => (this.seen.has(inode) ? [] : path)));
    this.seen = new Set(table.map(({ inode }) => inode));
    const isNew = ({ path }: LateSocket): boolean =>
      (this.covered.has(path) || isShown(this.mounts, path)) && this.covered.get(path) !== identityAt(path);
    const found = this.locate([...names]).filter(isNew);
    if (found.length === 0) return [];
    for (const { path } of found) this.covered.set(path, identityAt(path));
    const opened = namedForOpening(this.order);
    return found.filter(({ path }) => !opened.includes(path));
  }

  /** A name may be relative, or temporary: ssh binds one with a suffix, and then moves it into place. */
  private locate(names: readonly string[]): LateSocket[] {
    const isPlain = (name: string): boolean => isPlainName(name) && entryAt(name)?.isSocket() === true;
    const others = names.filter((name) => !isPlain(name));
    const onDisk =
      others.length > 0 ? socketsAmong([...this.search.inWorkspace().landmarks, ...this.search.inTemp()]) : [];
    return [
      ...names.filter(isPlain).map((name) => ({ name, path: resolveExisting(name) })),
      ...others.flatMap((name) => {
        // Another checkout's server may have the same relative name as one of the sandbox's own.
        const guesses = onDisk.filter((path) => isNameOf(name, path));
        return ((guesses.length > 0 && placesOf(name)) || guesses).map((path) => ({ name, path }));
      }),
    ];
  }
}

const isNameOf = (name: string, path: string): boolean =>
  name.startsWith("/") ? name.startsWith(path) : basename(name).startsWith(basename(path));

/** Where a relative name leads from the directory of each process that holds it. Undefined unless all lead to a socket. */
function placesOf(name: string): string[] | undefined {
  if (name.startsWith("/")) return undefined;
  const inodes = new Set(unixSocketsOf("self").flatMap(({ path, inode }) => (path === name ? inode : [])));
  const places = namesIn("/proc")
    .map(Number)
    .filter((pid) => pid > 0 && socketsHeldBy(pid).some((inode) => inodes.has(inode)))
    .map((pid) => resolveExisting(resolve(linkAt(`/proc/${pid}/cwd`) ?? "/", name)));
  return places.length > 0 && places.every((path) => entryAt(path)?.isSocket()) ? places : undefined;
}
