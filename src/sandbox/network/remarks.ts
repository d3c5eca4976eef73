// What the proxy tells the agent, besides its refusals.
import type { Withheld } from "../../model/withheld.js";

export const distrustedProxy = (address: string): Withheld => ({
  what: `the real certificate of ${address}`,
  rules: [`write_url(${address})`],
  advice:
    "The sandbox's proxy reads HTTPS to this host, and a program broke off when it saw the proxy's certificate. " +
    `If it pins its certificates or needs HTTP/2, ask with --with 'write_url(${address})', which leaves the connection untouched.`,
});

export const distrustedHost = (address: string, why: string): Withheld => ({
  what: `${address}, whose certificate it does not trust (${why})`,
  rules: [`write_url(${address})`],
  advice:
    "If the host is genuine, the user can name its certificate authority in NODE_EXTRA_CA_CERTS. " +
    `Or ask with --with 'write_url(${address})', which leaves the check to the program.`,
});

/** `isPrivate` says that the connection is one over which a real value may go. */
export function sentStandIn(name: string, address: string, isPrivate: boolean): Withheld {
  const rule = `send_secret(${name}@${address})`;
  return {
    what: `the real ${name} from ${address}, which was sent its stand-in`,
    rules: isPrivate ? [rule] : [],
    advice: isPrivate ? undefined : "A real value is sent only over HTTPS, and never to a server in the sandbox.",
  };
}
