import { resolve } from "node:path";
import { zoneOf } from "../../policy/places.js";
import { isSecretVariable } from "../../policy/secrets.js";
import type { AnalysisContext } from "../context.js";
import type { State } from "./state.js";
import { literal, textOf, token, unknown, type Value } from "./syntax/value.js";

const NUMBERS =
  /^(?:[?$#!]|S?RANDOM|SECONDS|EPOCH(?:SECONDS|REALTIME)|LINENO|E?UID|PPID|BASHPID|SHLVL|OPTIND|HISTCMD)$/;
/** The shell fills these from the line's own text or data, whatever was assigned to them. */
const SHELL_OWNED = /^(?:[_-]|BASH_(?!ENV$|VERSION$)\w+|FUNCNAME|DIRSTACK|GROUPS|SHELLOPTS|BASHOPTS|COPROC)$/;

export const holdsNumber = (name: string): boolean => NUMBERS.test(name);

/** A name or a value that marks an inherited variable as a secret. */
export function isInheritedSecret(name: string, { env }: AnalysisContext): boolean {
  const value = Object.hasOwn(env, name) ? env[name] : undefined;
  if (value === undefined) return /[A-Z]/.test(name) && isSecretVariable(name);
  return isSecretVariable(name) || /:\/\/[^/\s:]*:[^/\s]+@/.test(value);
}

/** The items that a variable holds. One that neither the line nor the environment sets may be set by a profile. */
export function itemsOf(name: string, state: State, context: AnalysisContext): readonly Value[] {
  const source = `$${name}`;
  if (holdsNumber(name)) return [token(source)];
  if (name === "PIPESTATUS") return [[{ kind: "token", text: source, several: true }]];
  if (SHELL_OWNED.test(name)) return [unknown(source)];
  const variable = state.variables.get(name);
  if (variable) return variable.items;
  if (name === "IFS") return [literal(" \t\n")];
  if (name === "PWD" || name === "OLDPWD") return [name === "PWD" && state.cwd ? literal(state.cwd) : unknown(source)];
  const text = Object.hasOwn(context.env, name) ? context.env[name] : name === "HOME" ? context.site.home : undefined;
  const value = text === undefined || isInheritedSecret(name, context) ? undefined : literal(text);
  if (value && !state.options.includes("scrubbed")) return [value];
  return [[{ kind: "unknown", text: source, inherited: true, likely: value, several: name === "@" }]];
}

/** They choose the programs, libraries, start-up files and settings of nearly anything, and are often exported already. */
const GENERAL =
  /^(?:PATH|HOME|SHELL|ENV|BASH_ENV|BASH_FUNC_.*|SHELLOPTS|BASHOPTS|ZDOTDIR|FPATH|EXECIGNORE|(?:LD|DYLD)_\w+|GCONV_PATH|GLIBC_TUNABLES|LOCPATH|NLSPATH|HOSTALIASES|RES_OPTIONS|LOCALDOMAIN|XDG_(?:CONFIG|DATA)_\w+|EDITOR|VISUAL|BROWSER|\w*PAGER|LESS\w*|\w+_ASKPASS|(?:https?|ftp|all|no|socks|rsync)_proxy|(?:HTTPS?|FTP|ALL|NO|SOCKS|RSYNC)_PROXY|NODE_OPTIONS|POSIXLY_CORRECT)$/;

/** They make one family of programs load other code, or use other settings, servers or credentials. */
const PARTICULAR =
  /^(?:(?:GIT|GH|GITHUB|GLAB|GITLAB|JJ|HG|SSH|SSL|OPENSSL|CURL|WGET|RSYNC|RIPGREP|GREP|TAR|BAT|DELTA|AWS|AZURE|CLOUDSDK|GOOGLE|DOCKER|COMPOSE|PODMAN|CONTAINERS?|HELM|KUBECTL|TF_CLI|HOMEBREW|SYSTEMD|SUDO|SALLYPORT|NPM_CONFIG|npm_config|YARN|PNPM|COREPACK|BUN|DENO|PIP|UV|POETRY|BUNDLE|GEM|RUSTUP|CARGO|MISE|ASDF|DOTNET|MAVEN|GRADLE|MYSQL)_\w+|NODE_(?:PATH|EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED|REPL_EXTERNAL_MODULE)|PYTHON(?:PATH|HOME|STARTUP|USERBASE|INSPECT|BREAKPOINT|WARNINGS|PYCACHEPREFIX)|PYTEST_(?:ADDOPTS|PLUGINS)|PERL\w*|RUBY(?:OPT|LIB|PATH)|_?(?:JAVA|JDK)_\w*(?:OPTIONS|OPTS|HOME)|CLASSPATH|GO(?:FLAGS|ROOT|ENV|PROXY|TOOLCHAIN|BIN|PATH)|RUST(?:C|DOC|FMT)(?:_\w*WRAPPER)?|MAKE(?:FLAGS|FILES)|CC|CXX|KUBECONFIG|PG[A-Z]+|PSQLRC|WGETRC|NETRC|GNUPGHOME|SSLKEYLOGFILE|AWK(?:LIB)?PATH|GZIP|BZIP2?|XZ_(?:OPT|DEFAULTS)|(?:UN)?ZIP(?:INFO)?(?:OPT)?|TAPE|MAGIC|MAN(?:OPT|PATH|ROFF\w+)|MORE|SIMPLE_BACKUP_SUFFIX|VERSION_CONTROL|TERMINFO\w*)$/;

/** Within those families, the ones that load no code and name no other server. */
const COSMETIC =
  /^(?:GIT_(?:(?:AUTHOR|COMMITTER)_(?:NAME|EMAIL|DATE)|TERMINAL_PROMPT|OPTIONAL_LOCKS|MERGE_AUTOEDIT|LFS_SKIP_SMUDGE|DIR|WORK_TREE|INDEX_FILE)|GH_(?:REPO|PROMPT_DISABLED|NO_\w+|FORCE_TTY)|AWS_(?:DEFAULT_)?(?:REGION|PROFILE|OUTPUT)|GREP_COLORS?|CARGO_(?:TERM_\w+|INCREMENTAL|BUILD_JOBS|TARGET_DIR|NET_OFFLINE)|HOMEBREW_NO_\w+|DOCKER_BUILDKIT|BAT_(?:THEME|STYLE)|DOTNET_(?:NOLOGO|CLI_TELEMETRY_OPTOUT|ENVIRONMENT)|GITHUB_ACTIONS|JJ_(?:USER|EMAIL)|PG(?:CONNECT_TIMEOUT|USER|PASSWORD|DATABASE|APPNAME|TZ))$/;

/** Every service's client has its own variables for where to send the user's credentials, and for what to load. */
const REDIRECTING =
  /(?:^|_)(?:URL|URI|HOST|HOSTNAME|ADDR|ADDRESS|ENDPOINT|SERVER|BASE|API|DOMAIN|SITE|REGISTRY|PROXY|CONF(?:IG)?|DIR|HOME|FILE|PATH|PLUGINS?|CA|CACERT|CERT|INSECURE|VERIFY|HELPER|COMMAND|CMD|BINARY|OPTS|OPTIONS|ARGS)(?:_|$)/;
/** A client that is given one of these connects with the login in it, and with no other. */
const CONNECTION_STRING = /(?:^|_)(?:DATABASE|DB|POSTGRES|REDIS|MONGO(?:DB)?)_UR[LI]$/;

const IDLE_HELPER = /^(?:|cat|true|false|:|\/(?:usr\/)?bin\/(?:cat|true|false))$/;

/** Variables that the line has set, and that a program would be given. */
export function exportedBy(state: State, { env }: AnalysisContext): [string, Value | undefined][] {
  if (state.variables.size === 0) return [];
  return [...state.variables]
    .filter(([name, { exported }]) => exported || Object.hasOwn(env, name) || GENERAL.test(name))
    .map(([name, { items }]) => [name, items[0]]);
}

/**
 * A variable that the line has set and that may change what `program` does. Any other name is taken to be the
 * project's own: a program whose arguments are understood reads only the variables that its manual lists. There are
 * too many services to list theirs, so where the command `usesService`, the form of the name or value decides.
 */
export function alteringVariable(
  program: string,
  state: State,
  context: AnalysisContext,
  usesService: () => boolean,
): string | undefined {
  if (state.options.includes("unknown-exports")) return "a variable that is named at run time";
  if (state.variables.size === 0) return undefined;
  const alters = ([name, value]: [string, Value | undefined]): boolean => {
    const text = value && textOf(value);
    if (COSMETIC.test(name) || (text !== undefined && text === context.env[name])) return false;
    if (/(?:PAGER|EDITOR|^VISUAL)$/.test(name)) return value !== undefined && !IDLE_HELPER.test(text ?? "?");
    if (GENERAL.test(name)) return true;
    if (name === "TMPDIR")
      return (
        value !== undefined &&
        !["temp", "workspace"].includes(zoneOf(context.site, resolve(state.cwd ?? "/", text ?? "/")))
      );
    if (value === undefined) return false;
    const isOwnSetting = name.startsWith(program.toUpperCase().replaceAll("-", "_"));
    return (
      PARTICULAR.test(name) ||
      ((REDIRECTING.test(name) || /^https?:/i.test(text ?? "")) && !CONNECTION_STRING.test(name) && usesService()) ||
      (isOwnSetting && /(?:OPTS?|OPTIONS|ARGS|FLAGS|CONFIG\w*|RC|PATH|HOME|CMD|COMMAND)$/.test(name))
    );
  };
  return exportedBy(state, context).find(alters)?.[0];
}

/** Whether the shell itself would run what is assigned to this variable, or change its ways for it. */
export function runsAsCode(name: string, value: Value, zsh: boolean): boolean {
  if (/^(?:PS[0-4]|PROMPT[2-4]?)$/.test(name))
    return /\$[({[]|[`\\]/.test((textOf(value) ?? "`").replace(/\$\{\w+\}/g, ""));
  if (/^(?:PROMPT_COMMAND|BASH_CMDS|BASH_ALIASES|BASH_ARGV0|BASH_COMPAT)$/.test(name)) return true;
  return zsh && /^(?:(?:READ)?NULLCMD|commands|functions|[gs]?aliases|options|\w+_functions|argv|cdpath)$/.test(name);
}
