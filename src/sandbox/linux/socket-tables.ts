// The kernel's tables of sockets, for the network namespace of any process.
import { filesHeldBy, type ProcessName, procText } from "../../platform/proc.js";

export interface Listener {
  /** The loopback address at which it can be reached. */
  readonly host: string;
  readonly port: number;
}

const table = (process: ProcessName, name: string): string => procText(process, `net/${name}`);

/** Addresses are hexadecimal, in the processor's byte order, which is little-endian wherever this runs. */
function loopbackOf(address: string): string | undefined {
  if (/^0+$/.test(address)) return "127.0.0.1";
  if (/^0{24}01000000$/.test(address)) return "::1";
  const v4 = /^(?:0{16}FFFF0000)?(\w{6}7F)$/.exec(address)?.[1];
  return v4 && Buffer.from(v4, "hex").reverse().join(".");
}

/** The TCP servers that loopback reaches. Reading a table takes some milliseconds, even an empty one. */
export function listenersOf(process: ProcessName): (Listener & { readonly inode: number })[] {
  const text = ["", "6"]
    .map((six) => (countIn(process, `sockstat${six}`) > 0 ? table(process, `tcp${six}`) : ""))
    .join("");
  const rows = text.matchAll(/: (\w+):(\w{4}) \w+:0000 0A(?: +\S+){5} +(\d+)/g);
  return [...rows].flatMap(([, address = "", port = "", inode]) => {
    const host = loopbackOf(address);
    return host === undefined ? [] : { host, port: Number.parseInt(port, 16), inode: Number(inode) };
  });
}

/** The inodes of a process's open sockets. */
export const socketsHeldBy = (pid: number): number[] =>
  filesHeldBy(pid).flatMap((target) => Number(/^socket:\[(\d+)\]$/.exec(target)?.[1]) || []);

const countIn = (process: ProcessName, name: string): number =>
  Number(/TCP6?: inuse (\d+)/.exec(table(process, name))?.[1] ?? 0);

/** How many TCP sockets are open. It is far cheaper to read than the table. */
export const socketCountOf = (process: ProcessName): number =>
  countIn(process, "sockstat") + countIn(process, "sockstat6");

interface UnixSocket {
  readonly path: string;
  readonly inode: number;
  /** It is the server's end of a connection, and not the server itself. */
  readonly isConnected: boolean;
}

const UNCONNECTED = "01";

/** The Unix sockets that have a path, as it was given when they were bound. */
export const unixSocketsOf = (process: ProcessName): UnixSocket[] =>
  [...table(process, "unix").matchAll(/^\w+:(?: +\w+){4} +(\w+) +(\d+) ([^@\n].*)/gm)].map(
    ([, state, inode, path = ""]) => ({
      isConnected: state !== UNCONNECTED,
      path,
      inode: Number(inode),
    }),
  );

/** A relative name, or one through /proc, means something only to the process that bound it. */
export const isPlainName = (name: string): boolean => /^\/(?!proc\/)/.test(name);

export const socketPathsOf = (process: ProcessName): Set<string> =>
  new Set(unixSocketsOf(process).flatMap(({ path }) => (isPlainName(path) ? path : [])));
