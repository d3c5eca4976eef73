import { redact } from "../model/redact.js";
import type { Environment } from "../model/site.js";
import type { Terms } from "../policy/profile.js";
import { isSecretVariable } from "../policy/secrets.js";
import { REGISTRY_VARIABLE } from "./network/registries.js";
import { withoutUserInfo } from "./settings.js";

/** They point at things that do not exist in a sandbox, and tools do better not to look for them. */
const UNREACHABLE = /^(?:SSH_AUTH_SOCK|SSH_AGENT_PID|GPG_AGENT_INFO|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR)$/;
const PROXY_VARIABLE = /^(?:npm_config_)?(?:(?:https?|all|no|ftp)_?)?proxy$/i;

export interface ContainedEnvironment {
  readonly variables: Readonly<Record<string, string>>;
  /** The names of the secrets that were taken out. */
  readonly withheld: readonly string[];
}

function proxyVariables(port: number, env: Environment): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  const direct = "localhost,127.0.0.1,::1";
  const java = ["http", "https"]
    .map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`)
    .join(" ");
  return {
    ...{ http_proxy: url, https_proxy: url, HTTP_PROXY: url, HTTPS_PROXY: url, no_proxy: direct, NO_PROXY: direct },
    ...{ YARN_HTTP_PROXY: url, YARN_HTTPS_PROXY: url, NODE_USE_ENV_PROXY: "1" },
    MAVEN_OPTS: `${env.MAVEN_OPTS ?? ""} ${java}`.trim(),
    GRADLE_OPTS: `${env.GRADLE_OPTS ?? ""} ${java}`.trim(),
  };
}

/** The secret variables that a person let this command see, and those that a settings file it may read refers to. */
export function grantedVariables({ findings }: Terms, readableSettings: readonly string[]): Set<string> {
  const approved = findings.flatMap(({ effect, withheld }) =>
    effect.kind === "secret" && effect.source === "environment" && !withheld ? (effect.why.match(/\w+/g) ?? []) : [],
  );
  return new Set([...approved, ...readableSettings.flatMap((text) => text.match(/(?<=\$\{)\w+/g) ?? [])]);
}

/** A variable is a secret by its name, or by a token or password in its value. */
export function containedEnvironment(
  env: Environment,
  granted: ReadonlySet<string>,
  proxyPort?: number,
): ContainedEnvironment {
  const variables: Record<string, string> = {};
  const withheld: string[] = [];
  for (const [name, given] of Object.entries(env)) {
    if (given === undefined || UNREACHABLE.test(name) || PROXY_VARIABLE.test(name)) continue;
    const value = REGISTRY_VARIABLE.test(name) ? withoutUserInfo(given) : given;
    if (granted.has(name)) {
      variables[name] = given;
    } else if (!isSecretVariable(name) && (name === "PATH" || /^\/\S*$/.test(value) || redact(value) === value)) {
      variables[name] = value;
    } else {
      withheld.push(name);
      // Git refuses to start when one of these is missing.
      if (/^GIT_CONFIG_(?:KEY|VALUE)_\d+$/.test(name)) variables[name] = "sallyport.withheld";
    }
  }
  const proxy = proxyPort === undefined ? {} : proxyVariables(proxyPort, variables);
  // Root's tar insists on restoring owners, which no sandbox may do.
  if (process.getuid?.() === 0) variables.TAR_OPTIONS = `${variables.TAR_OPTIONS ?? ""} --no-same-owner`.trim();
  return { variables: { ...variables, ...proxy, SALLYPORT_SANDBOX: "1" }, withheld };
}
