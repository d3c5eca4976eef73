// The user's logins to their package registries, which the proxy adds so that no token need be in a sandbox.
import { unescape as unescaped } from "node:querystring";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { asObject } from "../../model/json.js";
import type { Environment } from "../../model/site.js";
import { portOf, registryUrls } from "../network/registries.js";
import type { SettingsFile } from "../settings.js";
import { withVariables } from "./jvm-settings.js";
import { cargoVariable, type Login } from "./secret.js";

/** An address, with or without its scheme, and the header for it. */
type Found = readonly [address: unknown, authorization: string | undefined];

const basic = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;

function inNpmrc(text: string): Found[] {
  const lines = [...text.matchAll(/^\s*"?(\/\/\S+?):(\w+)"?\s*[= ]\s*["']?(.*?)["']?\s*$/gm)];
  return [...new Set(lines.map(([, address]) => address))].map((address) => {
    const own = lines.filter((line) => line[1] === address).map(([, , key, value]) => [key, value]);
    const { _authToken, _auth, username, _password = "" } = Object.fromEntries(own);
    const byPassword = username && basic(username, Buffer.from(_password, "base64").toString());
    return [address, (_authToken && `Bearer ${_authToken}`) || (_auth && `Basic ${_auth}`) || byPassword];
  });
}

function inYarnrc(text: string): Found[] {
  const top = asObject(parseYaml(text, { logLevel: "error" }));
  const usual = top.npmRegistryServer ?? "https://registry.yarnpkg.com";
  const scopes = [top, ...Object.values(asObject(top.npmScopes)).map(asObject)];
  return [
    ...scopes.map((scope) => [scope.npmRegistryServer ?? usual, scope]),
    ...Object.entries(asObject(top.npmRegistries)),
  ].map(([address, scope]) => {
    const { npmAuthToken: token, npmAuthIdent: ident } = asObject(scope);
    const [, user, password = ""] = /^([^:]*):(.*)$/.exec(String(ident)) ?? [];
    const byIdent = user === undefined ? `Basic ${ident}` : basic(user, password);
    return [address, token ? `Bearer ${token}` : ident ? byIdent : undefined];
  });
}

/** Cargo's downloads lie beside its index, so the token is for the whole host. */
const inCargoConfig = (text: string, env: Environment): Found[] =>
  Object.entries(asObject(parseToml(text).registries)).map(([name, registry]) => [
    /https?:\/\/[^/]+/.exec(String(asObject(registry).index ?? env[cargoVariable(name, "INDEX")]))?.[0],
    env[cargoVariable(name, "TOKEN")],
  ]);

function inFile({ path, text }: SettingsFile, env: Environment): Found[] {
  const filled = text.replace(/^\uFEFF/, "").replace(/\$\{(\w+)(?:\?|:?-[^}]*)?\}/g, (_all, name) => env[name] ?? "");
  try {
    if (path.endsWith(".yml")) return inYarnrc(filled);
    return /cargo\/config|\/config\.toml$/.test(path) ? inCargoConfig(filled, env) : inNpmrc(filled);
  } catch {
    // The package manager will tell the user what is wrong with its own file.
    return [];
  }
}

const inJvmSettings = ({ jvm }: SettingsFile, env: Environment): Found[] =>
  jvm?.repositories.map(({ url, user = "", password }) => [
    url,
    password && basic(withVariables(user, env), withVariables(password, env)),
  ]) ?? [];

function inAddress({ origin, hostname, username, password }: URL, netrc: string): Found {
  const machine = netrc.split(/\b(?:machine|default)\s+/).find((entry) => entry.split(/\s/, 1)[0] === hostname) ?? "";
  const field = (name: string): string => new RegExp(`\\b${name}\\s+"?([^\\s"]+)`).exec(machine)?.[1] ?? "";
  if (username || password) return [origin, basic(unescaped(username), unescaped(password))];
  return [origin, field("password") && basic(field("login"), field("password"))];
}

/** `settings` are the user's own files, and `env` holds real values. Only configured and public registries get a login. */
export function loginsIn(settings: readonly SettingsFile[], netrc: string, env: Environment): Login[] {
  const registries = registryUrls(settings, env);
  const found = [
    ...settings.filter(({ namesRegistries }) => namesRegistries).flatMap((file) => inFile(file, env)),
    ...settings.flatMap((file) => inJvmSettings(file, env)),
    ...registries.map((url) => inAddress(url, netrc)),
  ];
  return found.flatMap(([address, authorization]) => {
    const [, host, path = ""] = /\/\/([^/]+)(.*?)\/?$/.exec(String(address)) ?? [];
    if (!authorization) return [];
    return registries
      .filter((url) => url.host === host?.toLowerCase().replace(/:(?:80|443)$/, ""))
      .map((url) => ({
        host: url.hostname,
        port: portOf(url),
        path: `${path}/`,
        allowsHttp: url.protocol === "http:",
        authorization,
      }));
  });
}
