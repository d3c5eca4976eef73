import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { FILESYSTEM_TOOLS } from "../analysis/mcp-presets.js";
import { GUESTS, HOSTS } from "../hosts/list.js";
import { asObject, type JsonObject } from "../model/json.js";
import type { Policy } from "../model/policy.js";
import type { Environment, Site } from "../model/site.js";
import type { DiscoveredTool } from "./tool.js";

const MAX_SETTINGS_BYTES = 64 * 1024 * 1024;

/** A host cannot start servers from a file that it cannot read either, so such a file names none. */
function readSettings(file: string): unknown {
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > MAX_SETTINGS_BYTES) return undefined;
    const text = new TextDecoder().decode(readFileSync(file));
    return file.endsWith(".toml") ? parseToml(text) : parseJsonc(text, [], { allowTrailingComma: true });
  } catch {
    return undefined;
  }
}

/** Arguments, variables, headers and the rest of a URL may hold secrets. Only a host's or a package's name is kept. */
function identify(entry: JsonObject): string {
  const url = [entry.url, entry.httpUrl, entry.serverUrl].find((each) => typeof each === "string");
  if (url !== undefined) return URL.canParse(url) ? `at ${new URL(url).hostname}` : "at a URL";
  const all = [entry.command, entry.args].flat().filter((word) => typeof word === "string");
  const isProxied = all.includes("mcp") && all.some((word) => word.includes("sallyport"));
  const [command = "", ...rest] = isProxied ? all.slice(all.indexOf("--") + 1) : all;
  const program = /^[\w.+-]+(?= |$)/.exec(command.includes("://") ? "" : basename(command.split(" ")[0] ?? ""))?.[0];
  const launches = /^(?:npx|bunx|pnpx|uvx)$/.test(program ?? "");
  const first = launches ? rest.find((word) => word !== "-y" && word !== "--yes") : undefined;
  const name = /^((?:@[\w.-]+\/)?\w[\w.-]*)(?:@[\w.^~-]+)?$/.exec(first ?? "")?.[1] ?? program ?? "of unknown kind";
  return isProxied ? `${name}, behind the proxy` : name;
}

function describe(name: string, identity: string, source: string, policy: Policy): DiscoveredTool {
  const settings = Object.hasOwn(policy.mcp, name) ? policy.mcp[name] : undefined;
  const isPreset = settings?.preset === "filesystem";
  const hasFiles = isPreset || identity.includes("server-filesystem");
  const offers = [...(hasFiles ? FILESYSTEM_TOOLS : []), ...Object.keys(settings?.tools ?? {})];
  return {
    kind: "mcp",
    name,
    summary: `MCP server ${identity}`,
    can: [
      ...(hasFiles ? (["read files", "write files"] as const) : []),
      ...(isPreset ? [] : (["call tools"] as const)),
    ],
    tier: isPreset ? "workspace-write" : "full-access",
    source,
    ...(offers.length > 0 && { offers }),
  };
}

/** The MCP servers that the agents' settings name, for this user and this workspace. None is started. */
export function findServers(site: Site, env: Environment, policy: Policy): DiscoveredTool[] {
  const servers = new Map<string, DiscoveredTool>();
  for (const [file, ...keys] of [...new Set([...HOSTS, ...GUESTS])].flatMap((host) => host.servers(site, env))) {
    const table = keys.reduce((value, key) => asObject(value)[key], readSettings(file));
    for (const [name, value] of Object.entries(asObject(table))) {
      const entry = asObject(value);
      if (servers.has(name) || entry.enabled === false || entry.disabled === true) continue;
      servers.set(name, describe(name, identify(entry), file, policy));
    }
  }
  return [...servers.values()];
}
