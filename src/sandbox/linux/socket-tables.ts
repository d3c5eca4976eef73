// The kernel's tables of sockets, for the network namespace of any process.
import { readFileSync, readlinkSync } from "node:fs";
import { namesIn } from "../../platform/files.js";

export interface Listener {
  /** The loopback address at which it can be reached. */
  readonly host: string;
  readonly port: number;
}

type Process = number | "self";

function table(process: Process, name: string): string {
  try {
    return readFileSync(`/proc/${process}/net/${name}`, "utf8");
  } catch {
    // The process has gone, or the kernel has no IPv6.
    return "";
  }
}

/** Addresses are hexadecimal, in the processor's byte order, which is little-endian wherever this runs. */
function loopbackOf(address: string): string | undefined {
  if (/^0+$/.test(address)) return "127.0.0.1";
  if (/^0{24}01000000$/.test(address)) return "::1";
  const v4 = /^(?:0{16}FFFF0000)?(\w{6}7F)$/.exec(address)?.[1];
  return v4 && Buffer.from(v4, "hex").reverse().join(".");
}

/** The TCP servers that loopback reaches. Reading a table takes some milliseconds, even an empty one. */
export function listenersOf(process: Process): (Listener & { readonly inode: number })[] {
  const names = socketCountOf(process).includes("TCP6: inuse 0") ? ["tcp"] : ["tcp", "tcp6"];
  const text = names.map((name) => table(process, name)).join("");
  const rows = text.matchAll(/: (\w+):(\w{4}) \w+:0000 0A(?: +\S+){5} +(\d+)/g);
  return [...rows].flatMap(([, address = "", port = "", inode]) => {
    const host = loopbackOf(address);
    return host === undefined ? [] : { host, port: Number.parseInt(port, 16), inode: Number(inode) };
  });
}

/** The inodes of a process's open sockets. */
export const socketsHeldBy = (pid: number): number[] =>
  namesIn(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return Number(/^socket:\[(\d+)\]$/.exec(readlinkSync(`/proc/${pid}/fd/${fd}`))?.[1]) || [];
    } catch {
      return [];
    }
  });

/** Changes whenever a TCP socket opens or closes, and is far cheaper to read than the table. */
export const socketCountOf = (process: Process): string =>
  String(`${table(process, "sockstat")}${table(process, "sockstat6")}`.match(/TCP6?: inuse \d+/g));

/** The Unix sockets that have a path, as it was given when they were bound. */
export const unixSocketsOf = (process: Process): { readonly path: string; readonly inode: number }[] =>
  [...table(process, "unix").matchAll(/^\w+:(?: +\w+){5} +(\d+) ([^@\n].*)/gm)].map(([, inode, path = ""]) => ({
    path,
    inode: Number(inode),
  }));

/** Those that were bound to an absolute path. One through `/proc/self` would lead elsewhere from this process. */
export const socketPathsOf = (process: Process): Set<string> =>
  new Set(unixSocketsOf(process).flatMap(({ path }) => (/^\/(?!proc\/self\/)/.test(path) ? path : [])));
