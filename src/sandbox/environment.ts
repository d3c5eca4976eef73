import type { Environment } from "../model/site.js";
import type { Grounds } from "./grounds.js";
import { REGISTRY_VARIABLE } from "./network/registries.js";
import { trustVariables } from "./network/trust.js";
import { PROXY_VARIABLE } from "./secrets/variables.js";
import { withoutUserInfo } from "./settings.js";

/** They point at things that do not exist in a sandbox, and tools do better not to look for them. */
const UNREACHABLE = /^(?:SSH_AUTH_SOCK|SSH_AGENT_PID|GPG_AGENT_INFO|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR)$/;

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

/** `env` already has stand-ins in place of secrets. `network` is absent where nothing may be reached. */
export function containedEnvironment(
  env: Environment,
  grounds: Grounds,
  network?: { readonly proxyPort: number; readonly trustDirectory: string },
): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined || name === "NPM_CONFIG_CAFILE" || UNREACHABLE.test(name) || PROXY_VARIABLE.test(name))
      continue;
    variables[name] = REGISTRY_VARIABLE.test(name) && !grounds.variables.has(name) ? withoutUserInfo(value) : value;
  }
  // A shell looks at it as it starts, which would be reported as a use of that directory.
  if (variables.OLDPWD && grounds.profile.accessTo(variables.OLDPWD) === "hidden") delete variables.OLDPWD;
  if (network) Object.assign(variables, proxyVariables(network.proxyPort, variables));
  if (network) Object.assign(variables, trustVariables(network.trustDirectory, grounds.network, variables));
  // Root's tar insists on restoring owners, which no sandbox may do.
  if (process.getuid?.() === 0) variables.TAR_OPTIONS = `${variables.TAR_OPTIONS ?? ""} --no-same-owner`.trim();
  return { ...variables, SALLYPORT_SANDBOX: "1" };
}
