import type { Site } from "../model/site.js";
import { nameOf } from "../platform/paths.js";
import { belowHome, fold, isListed } from "./places.js";

/** Credential stores, relative to home. Everything below one is a secret. */
// biome-ignore format: a table
export const HOME_SECRETS: readonly string[] = [
  ".ansible/galaxy_token", ".aws", ".azure", ".boto", ".bundle/config", ".cargo/credentials",
  ".cargo/credentials.toml", ".claude.json", ".claude/.credentials.json", ".codex/auth.json", ".composer/auth.json",
  ".config/age", ".config/composer/auth.json", ".config/containers/auth.json", ".config/doctl", ".config/gcloud",
  ".config/gh/hosts.yml", ".config/git/credentials", ".config/github-copilot", ".config/glab-cli",
  ".config/google-chrome", ".config/hub", ".config/op", ".config/rclone", ".config/sops", ".config/stripe",
  ".config/.wrangler", ".copilot/config.json", ".databrickscfg", ".docker/config.json", ".doppler", ".fly/config.yml",
  ".gem/credentials", ".gemini/oauth_creds.json", ".gemini/mcp-oauth-tokens.json", ".gnupg",
  ".gradle/gradle.properties", ".cache/huggingface/token", ".huggingface/token", ".kaggle", ".kube",
  ".local/share/gem/credentials", ".local/share/keyrings", ".local/share/opencode/auth.json",
  ".local/share/opencode/mcp-auth.json", ".local/share/uv/credentials", ".m2/settings.xml",
  ".m2/settings-security.xml", ".mozilla", ".my.cnf", ".npmrc", ".nuget/NuGet", ".oci", ".password-store",
  ".pulumi/credentials.json", ".s3cfg", ".ssh", ".terraform.d/credentials.tfrc.json", ".terraformrc", ".wrangler/config",
  ".yarnrc.yml",
  "Library/Containers/com.apple.Safari", "Library/Cookies", "Library/HTTPStorages", "Library/Keychains",
  "Library/Preferences/.wrangler", "Library/Preferences/netlify", "Library/Safari",
  ...[
    "Arc", "BraveSoftware", "Chromium", "Firefox", "Google/Chrome", "Microsoft Edge", "Vivaldi", "com.vercel.cli",
    "doctl", "glab-cli", "pypoetry/auth.toml", "sops",
  ].map((name) => `Library/Application Support/${name}`),
  ".gemini/gemini-credentials.json", ".pi/agent/auth.json", ".pi/agent/mcp-auth.json", ".qwen/mcp-oauth-tokens.json",
  ".qwen/oauth_creds.json",
];

// biome-ignore format: a table
const ETC_SECRETS = [
  "gshadow", "gshadow-", "kcpassword", "krb5.keytab", "kubernetes", "master.passwd", "shadow", "shadow-", "ssl/private",
  "wireguard",
];

// biome-ignore format: a table
export const SYSTEM_SECRETS: readonly string[] = [
  ...ETC_SECRETS.flatMap((name) => [`/etc/${name}`, `/private/etc/${name}`]), "/Library/Keychains",
  "/dev/kmem", "/dev/mem", "/proc/kcore", "/run/credentials", "/run/secrets", "/var/run/secrets",
];

/** Source and prose, which most names are. It spares them the longer patterns below. */
const ORDINARY = /^(?!\.env).*\.(?:[jt]sx?|md|py|rs|go|rb|java|c|h|css|html)$/;
/** What editors and tools put around a name when they keep a copy. */
const COPY =
  /^#(.+)#$|^\.(.+)\.(?:sw[a-p]|un~)$|^(.+?)(?:~|\.~\d+~|\.(?:bak|backup|old|orig|save|tmp)(?:\.\d+)?| copy(?: \d+)?)$/;
const DOTENV =
  /^\.env(?:[._-].*)?$|\.env$|^\.envrc\.(?:local|private|secrets?)$|^\.(?:dev\.vars|secrets)(?:\.[\w-]+)?$/;
const TEMPLATE = /(?:^|[._-])(?:examples?|samples?|templates?|tmpl|tpl|dist|defaults|schema)(?:[._-]|$)/i;
const KEY_FILE =
  /^id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]*)?$|^ssh_host_\w+_key$|\.(?:key|pem|p8|p12|pfx|ppk|jks|keystore|kdbx)$/;
const CERTIFICATE = /(?:^|[._-])(?:ca|cacerts?|certs?|crt|chain|fullchain|bundle|roots|pub|public)\.(?:pem|key)$/;
const STORE_FILE =
  /^(?:[._]netrc|\.git-credentials|\.pgpass|\.pypirc|\.htpasswd|\.vault-token|\.vault[_-]pass(?:word)?(?:\.txt)?|\.boto|\.s3cfg|\.passwd-s3fs|\.my(?:login)?\.cnf|\.pg_service\.conf|\.dockercfg|\.databrickscfg|\.terraformrc|\.sentryclirc|\.authinfo|rclone\.conf|credentials\.tfrc\.json|application_default_credentials\.json|(?:terraform|.+\.auto|secrets?)\.tfvars(?:\.json)?|\.?credentials\.(?:json|ya?ml|toml)|\.?secrets\.(?:json|ya?ml|toml)|client_secret.*\.json|service[_-]?account.*\.json|kubeconfig(?:\.ya?ml)?)$|\.kubeconfig$|\.tfstate(?:\.backup)?$/;
/** Credential files that are known by their directory, wherever that lies. */
const STORE_PATH =
  /\/\.(?:ssh\/|gnupg\/|(?:aws\/credentials|kube\/config|docker\/config\.json|cargo\/credentials(?:\.toml)?|gem\/credentials|config\/gh\/hosts\.yml|oci\/config|kaggle\/kaggle\.json)$|secrets\/(?!\.git(?:keep|ignore)$|README))/;
const SYSTEM_CERTIFICATES =
  /^\/(?:private\/)?(?:etc\/(?:ssl\/certs|pki\/ca-trust|ca-certificates)|usr\/(?:share|lib))\//;
const PROCESS_MEMORY = /^\/proc\/.+\/(?:environ|mem)$/;

/** Whether a file of this name holds secret settings as `NAME=value` lines. */
export const isEnvFileName = (name: string): boolean =>
  DOTENV.test(name) && isSecretName(name) && !COPY.test(name) && !/\.(?:[cm]?[jt]s|json|ya?ml|toml)$/.test(name);

export const isTemplateName = (name: string): boolean => /\benv\b|vars/.test(name) && TEMPLATE.test(name);

/** Whether a file of this name is a secret wherever it lies. */
export function isSecretName(name: string): boolean {
  if (ORDINARY.test(name)) return false;
  const original = COPY.exec(name)?.slice(1).find(Boolean);
  if (original !== undefined && (isSecretName(original) || (name.startsWith(".") && isSecretName(`.${original}`))))
    return true;
  if (KEY_FILE.test(name)) return !CERTIFICATE.test(name);
  return (DOTENV.test(name) || STORE_FILE.test(name)) && !TEMPLATE.test(name) && name !== ".secrets.baseline";
}

/** Goes by the path alone. `holdsSecret` in analysis also looks at the file. */
export function isSecret(site: Site, path: string): boolean {
  const name = fold(site, nameOf(path));
  if (isSecretName(name) && !(name.endsWith(".pem") && SYSTEM_CERTIFICATES.test(path))) return true;
  const relative = belowHome(site, path);
  if (relative !== undefined && isListed(site, HOME_SECRETS, relative)) return true;
  if (path.includes("/.") && STORE_PATH.test(fold(site, path))) return true;
  return (path.startsWith("/proc/") && PROCESS_MEMORY.test(path)) || isListed(site, SYSTEM_SECRETS, path);
}

/** Settings that an agent has reason to read, and in which people also keep tokens. */
// biome-ignore format: a table
export const WORKSPACE_SETTINGS: readonly string[] = [
  ".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml", ".cursor/mcp.json", ".envrc",
  ".gemini/settings.json", ".git/config", ".gitconfig", ".mcp.json", ".npmrc", ".vscode/mcp.json", ".yarnrc.yml",
  "opencode.json", "opencode.jsonc", ".github/mcp.json", ".pi/mcp.json", ".qwen/settings.json",
];
const SETTINGS_PATH = new RegExp(
  `/(?:${WORKSPACE_SETTINGS.join("|").replaceAll(".", "\\.")}|\\.git/modules/.+/config)$`,
);

export const mayHoldToken = (path: string): boolean => SETTINGS_PATH.test(path);

const SECRET_VARIABLE =
  /(?:^|_)(?:KEYS?|PASS|PAT|AUTH|DSN|JWT|COOKIE|SEED|MNEMONIC|PRIVATE|CREDS|WEBHOOK|SK)(?:_|$)|TOKENS?(?:_|$)|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY|_PWD$|CONNECTION_?STRING|(?:DATABASE|DB|POSTGRES|POSTGRESQL|MYSQL|MONGO|MONGODB|REDIS|AMQP)_UR[IL]$/;
const MERE_SETTING =
  /(?:^|_)MAX_.*TOKENS$|^(?:SSH_AUTH_SOCK|COREPACK_INTEGRITY_KEYS|PYTHONHASHSEED)$|^GIT_CONFIG_KEY_\d+$|^(?:RANDOM|TEST)_SEED$/;

/** Goes by the name alone. */
export function isSecretVariable(name: string): boolean {
  const upper = name.toUpperCase();
  return SECRET_VARIABLE.test(upper) && !MERE_SETTING.test(upper);
}
