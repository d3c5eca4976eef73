import type { Effect } from "../../model/effect.js";

const HOLDS_NOTHING = /^\/dev\/(?:null|zero|full|u?random|tty|stdout|stderr)$/;
const DESCRIPTOR = /^\/(?:dev|proc\/(?:thread-)?self)\/fd\/(\d+)$/;
const ENVIRONMENT = /^\/proc\/[^/]+\/(?:task\/[^/]+\/)?(?:environ|mem)$/;
const SOCKET = /^\/dev\/(?:tcp|udp)\/([^/]+)\/([^/]+)$/;

/** The lowest descriptor that bash is likely to hand to a process substitution: it counts down from 63. */
const FIRST_SUBSTITUTION = 50;

/**
 * The effects of opening a path that is no file, or undefined for an ordinary one. It is `unclear` to write to an
 * input descriptor, because Linux then opens the file behind it afresh, for writing.
 */
export function deviceEffects(path: string, access: "read" | "write"): Effect[] | "unclear" | undefined {
  if (!path.startsWith("/dev/") && !path.startsWith("/proc/")) return undefined;
  if (HOLDS_NOTHING.test(path)) return [];
  const descriptor = path === "/dev/stdin" ? 0 : Number(DESCRIPTOR.exec(path)?.[1]);
  if (!Number.isNaN(descriptor)) {
    const isOutput = descriptor === 1 || descriptor === 2 || descriptor >= FIRST_SUBSTITUTION;
    return access === "read" || isOutput ? [] : "unclear";
  }
  if (access === "read" && ENVIRONMENT.test(path)) {
    return [{ kind: "secret", source: "environment", why: `${path} holds the environment of a process` }];
  }
  const [, host, port] = SOCKET.exec(path) ?? [];
  if (host === undefined) return undefined;
  const url = URL.parse(`tcp://${host}:${port}`);
  return [url ? { kind: "send", host: url.hostname.toLowerCase(), port: Number(url.port) } : { kind: "send" }];
}
