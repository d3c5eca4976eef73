// The user's tool settings name registries and identities that contained code needs, next to tokens that it must not get.

import { dirname, resolve } from "node:path";
import { redact } from "../model/redact.js";
import type { Environment, Site } from "../model/site.js";
import { textAt } from "../platform/files.js";
import { expandHome } from "../platform/paths.js";
import { isSecret } from "../policy/secrets.js";
import { BUNDLE_VARIABLES, certificatesIn } from "./network/trust.js";
import { type JvmSettings, readJvmSettings } from "./secrets/jvm-settings.js";
import { pathsIn } from "./toolbox.js";

export interface SettingsFile {
  readonly path: string;
  readonly text: string;
  /** The text with no credentials in it. */
  readonly harmless: string;
  /** It configures a package manager, so the addresses in it are registries. */
  readonly namesRegistries: boolean;
  /** It holds certificates, and no settings. */
  readonly isBundle?: boolean;
  /** For Maven's and Gradle's, which are read whole and not line by line. */
  readonly jvm?: JvmSettings;
}

// biome-ignore format: a table
const PACKAGE_SETTINGS = [
  ".bunfig.toml", ".cargo/config", ".cargo/config.toml", ".cargo/credentials.toml", ".condarc",
  ".config/go/env", ".config/pip/pip.conf",
  ".config/pnpm/rc", ".config/uv/uv.toml", ".gemrc", ".npmrc", ".pip/pip.conf", ".yarnrc", ".yarnrc.yml",
  "Library/Application Support/go/env", "Library/Application Support/pip/pip.conf", "Library/Preferences/pnpm/rc",
];
const JVM_SETTINGS = [".gradle/gradle.properties", ".m2/settings.xml"];
const SYSTEM_SETTINGS = ["/etc/npmrc", "/etc/pip.conf", "/etc/uv/uv.toml", "/usr/etc/npmrc", "/usr/local/etc/npmrc"];
const PACKAGE_VARIABLES = ["NPM_CONFIG_USERCONFIG", "PIP_CONFIG_FILE", "UV_CONFIG_FILE", "npm_config_userconfig"];
const GIT_SETTINGS = [".config/git/attributes", ".config/git/config", ".config/git/ignore", ".gitconfig"];

const AUTHORITY_VARIABLES = ["NODE_EXTRA_CA_CERTS", "NPM_CONFIG_CAFILE", "npm_config_cafile"];

const CREDENTIAL =
  /^[^=]*(?:auth(?!or)|token|passw|secret|extraheader|cookie|helper|(?<!signing)key|pass\b)[^=]*(?:=|:\s)/i;
/** Yarn 1 puts a space, and no sign, between a key and its value. */
const SPACED_CREDENTIAL = /^\s*\S*(?:_auth|token|password)"?\s+\S/i;
/** Conda keeps a channel's token in its address. */
const CHANNEL_TOKEN = /(\bhttps?:\/\/\S+?)\/t\/[\w-]{16,}/gi;
/** All that is kept of a file that is itself a secret: registries, headings, and settings that are switches or numbers. */
const KNOWN_HARMLESS =
  /^\s*(?:(?:@[\w.-]+:)?(?:registry|cafile|npmRegistryServer|nodeLinker|save-prefix)\s*[=:].*|[\w-]+:|[\w-]+\s*[=:]\s*(?:true|false|\d{1,6}))\s*$/;

export const withoutUserInfo = (text: string): string => text.replace(/(\bhttps?:\/\/)[^\s/]*@/gi, "$1");

function scrub(text: string, isSecretFile: boolean): string {
  const isHarmless = (line: string): boolean =>
    !/^\s*[#;]/.test(line) &&
    (line.trimStart().startsWith("[") || !(CREDENTIAL.test(line) || SPACED_CREDENTIAL.test(line))) &&
    (!isSecretFile || KNOWN_HARMLESS.test(line));
  const lines = withoutUserInfo(text.replace(/^\uFEFF/, ""))
    .replace(CHANNEL_TOKEN, "$1")
    .split(/\r?\n/);
  return `${lines.filter(isHarmless).map(redact).join("\n")}\n`;
}

/** The paths that a setting gives to keys of these names. */
export function pathsNamed(site: Site, settings: readonly SettingsFile[], keys: string): string[] {
  const pattern = new RegExp(`^\\s*(?:${keys})\\s*=\\s*"?([^"\\r\\n]+?)"?\\s*$`, "gim");
  return settings.flatMap(({ path, text, isBundle }) =>
    [...(isBundle ? [] : text.matchAll(pattern))].map(([, value = ""]) =>
      resolve(dirname(path), expandHome(value, site.home)),
    ),
  );
}

/** Only the user's and the system's. A project's own could be written by anyone who wants a host opened. */
export function readSettings(site: Site, env: Environment): SettingsFile[] {
  const fromHome = (names: readonly string[]): string[] => names.map((name) => `${site.home}/${name}`);
  const read = (paths: readonly string[], namesRegistries: boolean, clean?: (text: string) => string): SettingsFile[] =>
    [...new Set(paths)].flatMap((path) => {
      const text = textAt(path);
      if (text === undefined) return [];
      return {
        path,
        text,
        namesRegistries,
        get harmless(): string {
          return clean?.(text) ?? scrub(text, isSecret(site, path));
        },
      };
    });
  const cargo = pathsIn(env, ["CARGO_HOME"]).flatMap((home) => [`${home}/config.toml`, `${home}/credentials.toml`]);
  const packages = read(
    [...fromHome(PACKAGE_SETTINGS), ...SYSTEM_SETTINGS, ...pathsIn(env, PACKAGE_VARIABLES), ...cargo],
    true,
  );
  const git = read([...fromHome(GIT_SETTINGS), ...pathsIn(env, ["GIT_CONFIG_GLOBAL"])], false);
  const included = read(pathsNamed(site, git, "path|excludesFile|attributesFile"), false);
  const certificates = read(
    authorityFilesOf(site, packages, env),
    false,
    (text) => `${certificatesIn(text).join("\n")}\n`,
  ).map((file) => Object.assign(file, { isBundle: true }));
  const jvm = read(
    [...fromHome(JVM_SETTINGS), ...pathsIn(env, ["GRADLE_USER_HOME"]).map((home) => `${home}/gradle.properties`)],
    false,
  ).flatMap(({ path, text }) => {
    const jvm = readJvmSettings(path, text, env);
    return jvm ? { path, text, harmless: jvm.harmless, namesRegistries: false, jvm } : [];
  });
  return [...packages, ...jvm, ...git, ...included, ...certificates];
}

/** The files in which the user names certificate authorities of their own. */
export const authorityFilesOf = (site: Site, settings: readonly SettingsFile[], env: Environment): string[] => [
  ...new Set([
    ...pathsIn(env, [...BUNDLE_VARIABLES, ...AUTHORITY_VARIABLES]),
    ...pathsNamed(site, settings, "cafile|cert|cainfo|sslCAInfo"),
  ]),
];
