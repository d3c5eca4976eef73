import type { Environment } from "../../model/site.js";
import type { SettingsFile } from "../settings.js";

/** The public registries, and the hosts that they send downloads to. */
// biome-ignore format: a table
const PUBLIC_REGISTRIES = [
  "registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io", "pypi.org",
  "files.pythonhosted.org", "index.crates.io", "static.crates.io", "crates.io", "proxy.golang.org", "sum.golang.org",
  "rubygems.org", "index.rubygems.org", "repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org",
  "plugins-artifacts.gradle.org", "services.gradle.org", "api.nuget.org", "repo.packagist.org", "repo.hex.pm",
  "builds.hex.pm", "pub.dev", "conda.anaconda.org", "repo.anaconda.com",
];

export const REGISTRY_VARIABLE =
  /^(?:npm_config_(?:.+:)?registry|YARN_(?:NPM_)?REGISTRY(?:_SERVER)?|BUN_CONFIG_REGISTRY|COREPACK_NPM_REGISTRY|(?:PIP|UV)_(?:(?:EXTRA_)?INDEX_URL|FIND_LINKS)|UV_(?:DEFAULT_)?INDEX|GOPROXY|CARGO_REGISTRIES_\w+_INDEX)$/i;

function hostsIn(text: string): string[] {
  const urls = (text.match(/https?:\/\/[^\s"',|]+/gi) ?? []).filter((url) => URL.canParse(url));
  return urls.flatMap((url) => {
    const { hostname, port, protocol } = new URL(url);
    return hostname.includes("*") ? [] : `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
  });
}

/** As `host:port`: the public registries, and those that the user has configured. */
export function registriesOf(settings: readonly SettingsFile[], env: Environment): string[] {
  const lines = settings.filter(({ namesRegistries }) => namesRegistries).flatMap(({ text }) => text.split("\n"));
  const configured = [
    ...lines.filter((line) => !/^\s*(?:[#;]|init[.-]|[\w-]*(?<!go)proxy\b)/i.test(line)),
    ...Object.entries(env).flatMap(([name, value]) => (REGISTRY_VARIABLE.test(name) && value) || []),
  ];
  return [...new Set([...PUBLIC_REGISTRIES.map((host) => `${host}:443`), ...configured.flatMap(hostsIn)])];
}
