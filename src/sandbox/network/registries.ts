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

/** The public registries, and those that the user has configured. */
export function registryUrls(settings: readonly SettingsFile[], env: Environment): URL[] {
  const lines = settings.filter(({ namesRegistries }) => namesRegistries).flatMap(({ text }) => text.split("\n"));
  const configured = [
    ...lines.filter((line) => !/^\s*(?:[#;]|init[.-]|[\w-]*(?<!go)proxy\b)/i.test(line)),
    ...settings.flatMap(({ jvm }) => jvm?.repositories.map(({ url }) => url) ?? []),
    ...Object.entries(env).flatMap(([name, value]) => (REGISTRY_VARIABLE.test(name) && value) || []),
  ];
  return [...PUBLIC_REGISTRIES.map((host) => `https://${host}`), ...configured]
    .flatMap((text) => text.match(/https?:\/\/[^\s"',|]+/gi) ?? [])
    .filter((url) => URL.canParse(url))
    .map((url) => new URL(url))
    .filter(({ hostname }) => !hostname.includes("*"));
}

export const portOf = ({ port, protocol }: URL): number => Number(port || (protocol === "https:" ? 443 : 80));

/** As `host:port`. */
export const registriesOf = (settings: readonly SettingsFile[], env: Environment): string[] => [
  ...new Set(registryUrls(settings, env).map((url) => `${url.hostname}:${portOf(url)}`)),
];
