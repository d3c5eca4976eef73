// The `secrets` of the built-in programs, in one place, since many of them have no other spec.
import type { SecretWords } from "../spec.js";

const NAMED = "*token*, *secret*, *pass*, *key, *auth".split(", ");
/** `config set NAME VALUE`, where the name says that the value is a secret. */
const settings = (before: string): SecretWords => Object.fromEntries(NAMED.map((name) => [`${before} ${name}`, "#1"]));

// biome-ignore format: a table
const BY_PROGRAMS: Readonly<Record<string, SecretWords>> = {
  "docker podman nerdctl buildah skopeo oras crane helm": { login: "-p --password, stdin", "secret create": "stdin", "--password-stdin": "stdin" },
  "gh glab": { "secret set": "-b --body, stdin", "variable set": "-v --value, #2, stdin", "auth login": "-t --token, stdin" },
  aws: { ...settings("configure set"), "aws_access_key_id": "#1", "": "--secret-string --secret-binary --plaintext", "ssm put-parameter": "--value" },
  az: { login: "-p", "secret set": "--value", "appsettings set": "pairs" },
  gcloud: { secrets: "stdin" },
  "kubectl oc": { "create secret": "pairs", login: "-p" },
  "vault bao": { login: "#1, pairs, stdin", "kv put": "pairs, stdin", "kv patch": "pairs, stdin", write: "pairs, stdin", unseal: "#1" },
  "npm pnpm yarn bun": { ...settings("set"), "": "--otp" },
  "git poetry composer bundle pip": { ...settings("config"), "config http-basic*": "#2", "config github-oauth*": "#1", "credential approve": "stdin" },
  cargo: { login: "#1, stdin" },
  "twine mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh influx cf sshpass": { "": "-p" },
  "mysql mysqladmin mysqldump mariadb 7z 7za rar unrar": { "": "-p?", password: "#1" },
  "redis-cli valkey-cli": { "": "-a --pass", auth: "last", requirepass: "#1" },
  "sqlcmd bcp zip unzip mosquitto_pub mosquitto_sub ipmitool": { "": "-P" },
  "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd": { "": "-w" },
  security: { "add-*-password": "-w", "*-keychain": "-p", import: "-P" },
  openssl: { "": "-passin -passout -pass -password -hmac", enc: "-k -K", passwd: "last, stdin" },
  "keytool jarsigner": { "": "-storepass -keypass -srcstorepass -deststorepass" },
  "ssh-keygen": { "": "-N -P" },
  gpg: { "--passphrase-fd": "stdin" },
  htpasswd: { "-*b*": "last", "-*i*": "stdin" },
  "chpasswd passwd": { "": "stdin" },
  sudo: { "--stdin": "stdin", "-s": "stdin" },
  rabbitmqctl: { add_user: "#2", change_password: "#2" },
  "heroku netlify dokku": { "config:set": "pairs", "env:set": "#2" },
  "fly flyctl supabase doppler infisical railway": { "secrets set": "pairs, #2, stdin", "secrets import": "stdin", variables: "pairs" },
  "wrangler vercel firebase": { "secret put": "stdin", "env add": "stdin", "*secrets:set": "stdin" },
  pulumi: { "config set": "#2, stdin" },
  dotnet: { "user-secrets set": "#2", "nuget push": "-k" },
  ngrok: { "*authtoken": "#1" },
  "pass gopass secret-tool ansible-vault": { insert: "stdin", store: "stdin", encrypt_string: "#1, stdin" },
};

export const TYPED_SECRETS: ReadonlyMap<string, SecretWords> = new Map(
  Object.entries(BY_PROGRAMS).flatMap(([names, table]) => names.split(" ").map((name) => [name, table] as const)),
);
