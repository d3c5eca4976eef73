// The names of variables that change what a program does.
import { findBuiltIn } from "../programs/catalog.js";

/** They choose the programs, libraries, start-up files and settings of nearly anything, and are often exported already. */
export const GENERAL =
  /^(?:PATH|HOME|SHELL|ENV|BASH_ENV|BASH_FUNC_.*|SHELLOPTS|BASHOPTS|ZDOTDIR|FPATH|EXECIGNORE|(?:LD|DYLD)_\w+|GCONV_PATH|GLIBC_TUNABLES|LOCPATH|NLSPATH|HOSTALIASES|RES_OPTIONS|LOCALDOMAIN|XDG_(?:CONFIG|DATA)_\w+|EDITOR|VISUAL|BROWSER|\w*PAGER|LESS\w*|\w+_ASKPASS|(?:https?|ftp|all|no|socks|rsync)_proxy|(?:HTTPS?|FTP|ALL|NO|SOCKS|RSYNC)_PROXY|NODE_OPTIONS|POSIXLY_CORRECT)$/;

/** They make one family of programs load other code, or use other settings, servers or credentials. */
export const PARTICULAR =
  /^(?:(?:GIT|GH|GITHUB|GLAB|GITLAB|JJ|HG|SSH|SSL|OPENSSL|CURL|WGET|RSYNC|RIPGREP|GREP|TAR|BAT|DELTA|AWS|AZURE|CLOUDSDK|GOOGLE|DOCKER|COMPOSE|PODMAN|CONTAINERS?|HELM|KUBECTL|TF_CLI|HOMEBREW|SYSTEMD|SUDO|SALLYPORT|NPM_CONFIG|npm_config|YARN|PNPM|COREPACK|BUN|DENO|PIP|UV|POETRY|BUNDLE|GEM|RUSTUP|CARGO|MISE|ASDF|DOTNET|MAVEN|GRADLE|MYSQL)_\w+|NODE_(?:PATH|EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED|REPL_EXTERNAL_MODULE)|PYTHON(?:PATH|HOME|STARTUP|USERBASE|INSPECT|BREAKPOINT|WARNINGS|PYCACHEPREFIX)|PYTEST_(?:ADDOPTS|PLUGINS)|PERL\w*|RUBY(?:OPT|LIB|PATH)|_?(?:JAVA|JDK)_\w*(?:OPTIONS|OPTS|HOME)|CLASSPATH|GO(?:FLAGS|ROOT|ENV|PROXY|TOOLCHAIN|BIN|PATH)|RUST(?:C|DOC|FMT)(?:_\w*WRAPPER)?|MAKE(?:FLAGS|FILES)|CC|CXX|KUBECONFIG|PG[A-Z]+|PSQLRC|WGETRC|NETRC|GNUPGHOME|SSLKEYLOGFILE|AWK(?:LIB)?PATH|GZIP|BZIP2?|XZ_(?:OPT|DEFAULTS)|(?:UN)?ZIP(?:INFO)?(?:OPT)?|TAPE|MAGIC|MAN(?:OPT|PATH|ROFF\w+)|MORE|SIMPLE_BACKUP_SUFFIX|VERSION_CONTROL|TERMINFO\w*)$/;

/** Within those families, the ones that load no code and name no other server. */
export const COSMETIC =
  /^(?:GIT_(?:(?:AUTHOR|COMMITTER)_(?:NAME|EMAIL|DATE)|TERMINAL_PROMPT|OPTIONAL_LOCKS|MERGE_AUTOEDIT|LFS_SKIP_SMUDGE|DIR|WORK_TREE|INDEX_FILE)|GH_(?:REPO|PROMPT_DISABLED|NO_\w+|FORCE_TTY)|AWS_(?:DEFAULT_)?(?:REGION|PROFILE|OUTPUT)|GREP_COLORS?|CARGO_(?:TERM_\w+|INCREMENTAL|BUILD_JOBS|TARGET_DIR|NET_OFFLINE)|HOMEBREW_NO_\w+|DOCKER_BUILDKIT|BAT_(?:THEME|STYLE)|DOTNET_(?:NOLOGO|CLI_TELEMETRY_OPTOUT|ENVIRONMENT)|GITHUB_ACTIONS|JJ_(?:USER|EMAIL)|PG(?:CONNECT_TIMEOUT|USER|PASSWORD|DATABASE|APPNAME|TZ))$/;

/** Every service's client has its own variables for where to send the user's credentials, and for what to load. */
export const REDIRECTING =
  /(?:^|_)(?:URL|URI|HOST|HOSTNAME|ADDR|ADDRESS|ENDPOINT|SERVER|BASE|API|DOMAIN|SITE|REGISTRY|PROXY|CONF(?:IG)?|DIR|HOME|FILE|PATH|PLUGINS?|CA|CACERT|CERT|INSECURE|VERIFY|HELPER|COMMAND|CMD|BINARY|OPTS|OPTIONS|ARGS)(?:_|$)/;
/** A client that is given one of these connects with the login in it, and with no other. */
export const CONNECTION_STRING = /(?:^|_)(?:DATABASE|DB|POSTGRES|REDIS|MONGO(?:DB)?)_UR[LI]$/;

const OF_HOSTS = /^(?:GEMINI_|QWEN_|CODE_ASSIST_|SEATBELT_|(?:BUILD_)?SANDBOX)|^(?:OPENAI|ANTHROPIC)_BASE_URL$/;
/** A login or a name. `ENV` counts only in an interactive shell, and projects use it for their mode. */
const PLAIN_NAME =
  /(?:_|^PG)(?:ID|KEY|SECRET|TOKEN|PASSWORD|USER|USERNAME|NAME|DATABASE|PORT|REGION|BUCKET|PROJECT|LOCATION|MODEL|VERSION|EMAIL|(?:REDIRECT|CALLBACK)_UR[IL])$|^ENV$/;
const ADDRESS = /(?:HOST|UR[IL]|ENDPOINT|ADDR)$/;
const LOCAL_ADDRESS = /^(?:\w+:\/\/)?(?:[a-z][\w-]*|127\.0\.0\.1)(?::\d+)?(?:\/|$)/i;
const IDLE_SETTING = /^BROWSER=none$|^NODE_OPTIONS=(?:--(?:max-old-space-size=\d+|enable-source-maps) *)+$/;

const isOfService = (name: string): boolean =>
  [findBuiltIn(name.split("_", 1).join().toLowerCase())?.does].flat().includes("service-change");

/** Whether a line of a settings file would make some program, host or shell load other code or use another server. */
export function steers([name, value]: readonly [string, string]): boolean {
  if (value === "" || COSMETIC.test(name) || PLAIN_NAME.test(name) || IDLE_SETTING.test(`${name}=${value}`))
    return false;
  if (ADDRESS.test(name) && LOCAL_ADDRESS.test(value)) return false;
  if ([GENERAL, PARTICULAR, OF_HOSTS].some((names) => names.test(name))) return true;
  return REDIRECTING.test(name) && !CONNECTION_STRING.test(name) && isOfService(name);
}
