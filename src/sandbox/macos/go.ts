// On a Mac, Go asks the system whether to trust a certificate, and the system does not know the proxy's. So the `go`
// command is given its registries as plain HTTP, which goes no further than the proxy. The proxy adds the TLS.
import type { Environment } from "../../model/site.js";
import { isLoopback } from "../../policy/match-host.js";
import type { Grounds } from "../grounds.js";
import { portOf } from "../network/registries.js";

export interface GoRegistries {
  readonly variables: Readonly<Record<string, string>>;
  /** As `host:port`. */
  readonly addresses: ReadonlySet<string>;
}

export function goRegistries({ settings }: Grounds, env: Environment): GoRegistries {
  const saved = settings.find(({ path }) => path.endsWith("/go/env"))?.harmless ?? "";
  const setting = (name: string): string | undefined => env[name] || new RegExp(`^${name}=(.+)`, "m").exec(saved)?.[1];
  const addresses = new Set<string>();
  function plain(text: string): string {
    const spelled = /^(?:direct|off)$|^\/|^\w+:\//.test(text) ? text : `https://${text}`;
    const url = URL.canParse(spelled) ? new URL(spelled) : undefined;
    // Go sends no login over HTTP, and nothing for this machine through a proxy.
    if (url?.protocol !== "https:" || url.username || isLoopback(url.hostname)) return text;
    const address = `${url.hostname}:${portOf(url)}`;
    addresses.add(address);
    return `http://${address}${url.pathname.replace(/\/$/, "")}`;
  }
  const [key = "", url = key.replace(/\+.*/, "")] = (setting("GOSUMDB") ?? "sum.golang.org").split(" ");
  const variables = {
    GOPROXY: (setting("GOPROXY") ?? "https://proxy.golang.org,direct").replace(/[^,|\s]+/g, plain),
    // Go asks a registry for the database only where no address is given, so one is given only beside the public one.
    ...(/^sum\.golang\.org$|\+/.test(key) &&
      (addresses.has("proxy.golang.org:443") || url !== "sum.golang.org") && { GOSUMDB: `${key} ${plain(url)}` }),
  };
  return { variables, addresses };
}
