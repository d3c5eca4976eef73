// The Seatbelt profile. Seatbelt has no mounts, so each mount of a layout becomes a rule about its path.
import { ancestorsOf } from "../../platform/files.js";
import { DATA_VOLUME } from "../../platform/paths.js";
import type { Access } from "../../policy/profile.js";
import { type Mount, type Mounts, mountAbove, showsDisk } from "../layout/mounts.js";
import { filters, rule } from "./sbpl.js";

export interface Network {
  /** It may start servers, and reach the local ports that are not `closedPorts`. */
  readonly hasLoopback: boolean;
  readonly closedPorts: readonly number[];
  readonly openPorts: readonly number[];
  /** Where it may make Unix sockets and connect to them, but for `closedSockets`. */
  readonly socketDirs: readonly string[];
  readonly closedSockets: readonly string[];
  readonly openSockets: readonly string[];
  /** The system checks certificates for it. That service can be made to fetch a URL, so it is not always given. */
  readonly hasTrustService: boolean;
}

export interface Plan {
  readonly mounts: Mounts;
  /** Guarded paths that do not exist. Neither they nor the folders above them are kept from being removed. */
  readonly absent?: ReadonlyMap<string, Access>;
  /** Absent files that may be made and written, but neither read nor renamed. */
  readonly unreadable?: readonly string[];
  /** Files that may be filled in, and not replaced. */
  readonly fillable?: readonly string[];
  /** Directories whose own names may be listed. */
  readonly listable?: readonly string[];
  /** The terminals that the command was started on. */
  readonly terminals?: readonly string[];
  readonly network: Network;
}

/** Nothing of the Keychain, Launch Services, the pasteboard or the resolver is among them. */
// biome-ignore format: a table
const SERVICES = [
  "com.apple.bsd.dirhelper", "com.apple.fonts", "com.apple.FontObjectsServer", "com.apple.FSEvents", "com.apple.logd",
  "com.apple.PowerManagement.control", "com.apple.system.logger", "com.apple.system.notification_center",
  "com.apple.system.opendirectoryd.libinfo", "com.apple.system.opendirectoryd.membership",
];

/** Named one by one, since the rest include other processes' arguments and variables. */
// biome-ignore format: a table
const KERNEL_FACTS = [
  "kern.argmax", "kern.bootargs", "kern.boottime", "kern.hostname", "kern.ipc.somaxconn", "kern.maxfiles",
  "kern.maxfilesperproc", "kern.maxproc", "kern.ngroups", "kern.secure_kernel", "kern.usrstack64", "kern.version",
  "kern.willshutdown", "security.mac.lockdown_mode_state", "vm.loadavg",
];
// biome-ignore format: a table
const KERNEL_FAMILIES = [
  "hw.", "kern.os", "kern.proc.pgrp.", "kern.proc.pid.", "kern.sysv.", "kern.tcsm_", "machdep.", "net.routetable.",
  "sysctl.proc_",
];

const DEVICES = ["dtracehelper", "null", "ptmx", "random", "urandom", "zero"].map((name) => `/dev/${name}`);
const USE = "file-read* file-write* file-ioctl";

const BASE = [
  "(version 1)",
  "(deny default)",
  "(allow process-exec)",
  "(allow process-fork)",
  // The default does not cover this one.
  "(deny process-info*)",
  "(allow process-info* (target same-sandbox))",
  "(allow signal (target same-sandbox))",
  "(allow mach-priv-task-port (target same-sandbox))",
  "(allow mach-host*)",
  "(allow ipc-posix-sem)",
  "(allow ipc-posix-shm)",
  "(allow user-preference-read)",
  "(allow iokit-get-properties)",
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
  ...rule("allow", "mach-lookup", filters("global-name", SERVICES)),
  ...rule("allow", "sysctl-read", [
    ...filters("sysctl-name", KERNEL_FACTS),
    ...filters("sysctl-name-prefix", KERNEL_FAMILIES),
  ]),
  ...rule("allow", "sysctl-write", filters("sysctl-name", ["kern.grade_cputype", "kern.tcsm_enable"])),
  // F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file through a descriptor that was opened for reading.
  "(deny system-fcntl (fcntl-command 80 110))",
  // A directory's clone would hold its hidden files under new paths.
  "(deny file-clone (vnode-type DIRECTORY))",
  "(allow system-socket (socket-domain AF_UNIX))",
  "(allow pseudo-tty)",
  // Every path is resolved through its directories, and any tier may ask whether a file exists.
  "(allow file-read-metadata)",
];

function accessOf(mount: Mount | undefined): Access {
  if (mount?.kind === "device") return "write";
  return showsDisk(mount) ? (mount.isWritable ? "write" : "read") : "hidden";
}

export const accessIn = (mounts: Mounts, path: string): Access =>
  accessOf(mounts.get(path) ?? mounts.get(mountAbove(mounts, path) ?? ""));

function rulesFor(path: string, access: Access): string[] {
  const where = filters("subpath", [path]);
  if (access !== "read") return rule(access === "write" ? "allow" : "deny", "file-read* file-write*", where);
  return [...rule("allow", "file-read*", where), ...rule("deny", "file-write*", where)];
}

function fileRules({
  mounts,
  absent = new Map(),
  unreadable = [],
  fillable = [],
  listable = [],
  network,
}: Plan): string[] {
  const present = [...mounts].filter(([, { kind }]) => kind !== "link");
  const entries: [string, Access][] = [
    ...present.map(([path, mount]): [string, Access] => [path, accessOf(mount)]),
    ...absent,
    [DATA_VOLUME, "hidden"],
  ];
  // Renaming a directory would carry what it holds to a path that no rule knows.
  const pins = [...present.map(([path]) => path), ...network.closedSockets]
    .flatMap((path) => (absent.has(path) ? [] : [path, ...ancestorsOf(path)]))
    .filter((path) => accessIn(mounts, path) === "write");
  return [
    // A path sorts before those below it, so the innermost rule comes last.
    ...entries.sort(([a], [b]) => (a < b ? -1 : Number(a > b))).flatMap(([path, access]) => rulesFor(path, access)),
    ...rule("deny", "file-read*", filters("literal", unreadable)),
    ...rule("deny", "file-write-unlink", filters("literal", [...pins, ...unreadable])),
    ...rule("allow", "file-write-data", filters("literal", fillable)),
    ...rule("allow", "file-read*", filters("literal", ["/", ...listable])),
  ];
}

function deviceRules({ mounts, terminals = [] }: Plan): string[] {
  const opened = [...mounts].flatMap(([path, { kind }]) => (kind === "device" ? path : []));
  const own = terminals.length > 0 ? ["/dev/tty", ...terminals] : [];
  return [
    ...rule("allow", USE, [...filters("literal", [...DEVICES, ...opened, ...own]), '(subpath "/dev/fd")']),
    `(allow ${USE} (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))`,
    "(deny file-ioctl (ioctl-command TIOCSTI))",
    // bash 3.2 keeps a here-document in the first of these that it may write, whatever TMPDIR says.
    '(allow file-write-data (literal "/private/var/tmp"))',
    '(allow file-read* file-write* (regex #"^/private/var/tmp/sh-thd[-.0-9A-Za-z]+$"))',
  ];
}

function networkRules(network: Network): string[] {
  const local = filters("local ip", network.hasLoopback ? ["localhost:*"] : []);
  const ports = (host: string, all: readonly (number | "*")[]): string[] =>
    filters(
      "remote ip",
      all.map((port) => `${host}:${port}`),
    );
  const sockets = (end: string, paths: readonly string[]): string[] =>
    filters("subpath", paths).map((filter) => `(${end} unix-socket ${filter})`);
  return [
    ...rule("allow", "network-bind", local),
    ...rule("allow", "network-inbound", local),
    ...rule("allow", "network-outbound", ports("localhost", network.hasLoopback ? ["*"] : [])),
    ...rule("deny", "network-outbound", ports("*", network.closedPorts)),
    ...rule("allow", "network-outbound", ports("localhost", network.openPorts)),
    ...rule("allow", "network-bind", sockets("local", network.socketDirs)),
    ...rule("allow", "network-inbound", sockets("local", network.socketDirs)),
    ...rule("allow", "network-outbound", sockets("remote", network.socketDirs)),
    ...rule("deny", "network-outbound", sockets("remote", network.closedSockets)),
    ...rule("allow", "network-outbound", sockets("remote", network.openSockets)),
    ...rule("allow", "mach-lookup", filters("global-name", network.hasTrustService ? ["com.apple.trustd.agent"] : [])),
  ];
}

export const seatbeltProfile = (plan: Plan): string =>
  `${[...BASE, ...fileRules(plan), ...deviceRules(plan), ...networkRules(plan.network)].join("\n")}\n`;
