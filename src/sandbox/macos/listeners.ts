// What is listening on a Mac: all of it by `netstat`, and that of given processes by `lsof`.
import { printedBy, type System } from "./system.js";

export interface Listeners {
  readonly ports: readonly number[];
  readonly sockets: readonly string[];
}

interface Table {
  /** In one form for both programs, such as `tcp6 *:3000`. */
  readonly addresses: readonly string[];
  /** As they were bound. */
  readonly sockets: readonly string[];
}

const ADDRESS = /^(tcp|udp)\d?(\d)\s+\d+\s+\d+\s+(\S+)\.(\d+)\s+(?:\S+\s+LISTEN|\*\.\*)/gm;
const SOCKET = /^\s*[0-9a-f]+ +(?:stream|dgram) [^/\n]* (\/.*)$/gm;

export const portsAmong = (addresses: readonly string[]): number[] => [
  ...new Set(addresses.map((address) => Number(address.slice(address.lastIndexOf(":") + 1)))),
];

/** Undefined where `netstat` cannot tell, which shows in its missing a port that is known to be listened on. */
export async function findListeners({ netstat }: System, knownPort?: number): Promise<Table | undefined> {
  const text = await printedBy(netstat, ["-an"]);
  const addresses = [...text.matchAll(ADDRESS)].map(
    ([, kind, family, host, port]) => `${kind}${family} ${host}:${port}`,
  );
  const sockets = [...new Set([...text.matchAll(SOCKET)].map(([, path = ""]) => path))];
  return knownPort === undefined || portsAmong(addresses).includes(knownPort) ? { addresses, sockets } : undefined;
}

export async function listenersHeldBy(pids: readonly number[], { lsof }: System): Promise<Table> {
  const text = pids.length > 0 ? await printedBy(lsof, ["-nPw", "-F", "ftPnT", "-a", "-p", pids.join()]) : "";
  const [addresses, sockets] = [new Set<string>(), new Set<string>()];
  for (const file of text.split(/^f/m)) {
    const field = (letter: string): string => new RegExp(`\n${letter}(.*)`).exec(file)?.[1] ?? "";
    const [type, protocol, name] = [field("t"), field("P").toLowerCase(), field("n")];
    if (type === "unix" && name.startsWith("/")) sockets.add(name);
    const isListening = protocol === "udp" ? /^[^>]*:\d+$/.test(name) : field("TST=") === "LISTEN";
    if (type.startsWith("IPv") && isListening) addresses.add(`${protocol}${type.at(-1)} ${name.replace(/[[\]]/g, "")}`);
  }
  return { addresses: [...addresses], sockets: [...sockets] };
}
