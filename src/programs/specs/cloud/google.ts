import type { CommandSpec, Examples, ProgramSpec } from "../../spec.js";
import {
  DELETES,
  GRANTS,
  MIRRORS,
  OVERWRITES,
  openRead,
  openSecret,
  printsText,
  SETS_SECRET,
  UNLISTED_DELETE,
} from "../common.js";
import { GROUPS, PRODUCTS } from "./gcloud-groups.js";

type Commands = NonNullable<CommandSpec["commands"]>;

const read: CommandSpec = {
  ...openRead,
  options: {
    "--key-file, --attestation-file, --substitutions-file": "read",
    "--transaction-file": "code-file",
    "--output-file, --destination": "write",
  },
};

const CHANGES: Commands = {
  "delete-access-config, delete-signed-url-key": {},
  "delete, delete-*, destroy, purge, rm": DELETES,
  "set-iam-policy, add-iam-policy-binding, remove-iam-policy-binding, add-invoker-policy-binding": GRANTS,
  "set-password, reset-password, reset-admin-password, reset-windows-password, reset-secret, rotate-secret":
    SETS_SECRET,
  "restore, restore-backup": OVERWRITES,
  "deploy, create, update": {
    flags: "--allow-unauthenticated",
    when: { "--allow-unauthenticated": { destroys: "lets anyone call the service" } },
  },
};

const VERBS: Commands = {
  ...CHANGES,
  "get-auth-string, get-key-string, get-authorization, get-register-parameters, fetch-read-token, fetch-read-write-token":
    openSecret,
  [`list, describe, show, read, tail, log, ls, search, lookup, get-iam-policy, get-ancestors, get-ancestors-iam-policy, get-health, get-status,
    get-effective-firewalls, get-effective-iam-policy, get-serial-port-output, get-server-config, get-named-ports,
    get-nat-ip-info, get-nat-mapping-info, get-host-project, get-history, get-locations, get-operation, get-public-key,
    get-ca-certs, get-upgrade-info, get-shielded-identity, get-latest-recovery-time, get-version, get-parent,
    get-guest-attributes, list-*, describe-*, search-*`]: read,
};

/** A group whose descriptions hold a credential or a workload's environment, as may any listing but the plain table. */
const guarded: CommandSpec = {
  groups: GROUPS,
  commands: {
    list: { ...read, when: { "--format !--format=value(name) !--format=value(metadata.name)": { does: "secret" } } },
    describe: openSecret,
    ...VERBS,
  },
};

const COMMANDS: Commands = {
  "credentials, oauth-clients, user-workloads-secrets, auth-tokens, activationkeys, user-creds, parameters": guarded,
  ...VERBS,
};

const product = (commands: Commands = {}): CommandSpec => ({
  groups: GROUPS,
  when: UNLISTED_DELETE,
  commands: { ...commands, ...COMMANDS },
});

const bucketCopy: CommandSpec = {
  flags: "-r -R --recursive, -n, -d --delete --delete-unmatched-destination-objects",
  when: { "-d": MIRRORS },
  reader: "bucket-copy",
};

export const google: readonly ProgramSpec[] = [
  {
    program: "gcloud",
    summary: "Google Cloud: list, describe and change cloud resources",
    does: "service-change",
    helps: "--help, -h",
    flags: "-q --quiet",
    values:
      "--project, --region, --zone, --location, --format, --filter, --limit, --account, --configuration, --verbosity",
    options: { "--flags-file, --access-token-file": "code-file", "--log-http": "secret" },
    groups: "alpha, beta, preview",
    when: UNLISTED_DELETE,
    commands: {
      "help, topic, cheat-sheet": printsText,
      version: openRead,
      info: { does: "service-read", flags: "--anonymize" },
      config: {
        commands: {
          "list, get get-value": openRead,
          "config-helper": openSecret,
          configurations: { commands: { "list, describe": openRead } },
        },
      },
      auth: { groups: "application-default", commands: { list: openRead, "print-*, describe": openSecret } },
      secrets: product({
        access: { does: "secret", options: { "--out-file": "write" } },
        "add, disable": SETS_SECRET,
      }),
      iam: product({ keys: product({ "create, upload": { destroys: "makes a key that gives access" } }) }),
      storage: product({ du: read, "cp, mv, rsync": bucketCopy }),
      app: product({ versions: { commands: { describe: openSecret, ...VERBS } } }),
      "run, functions": guarded,
      [PRODUCTS]: product(),
    },
  },
  {
    program: "gsutil",
    summary: "list and copy files in Google Cloud Storage",
    does: "service-change",
    flags: "-m, -q",
    globalsFirst: true,
    commands: {
      "ls, du, stat, version": openRead,
      help: printsText,
      "cp, mv, rsync": bucketCopy,
      "rm, rb": DELETES,
      "acl, defacl, iam": { commands: { get: "service-read", "set, ch": GRANTS } },
      "cors, lifecycle, versioning, label, logging, web": { commands: { get: "service-read" } },
    },
  },
  {
    program: "bq",
    summary: "list and query BigQuery datasets",
    does: "service-change",
    values: "--project_id, --format, --location",
    commands: {
      "ls, show, head, version, get-iam-policy": {
        does: "service-read",
        flags: "--schema",
        values: "-n --max_results",
      },
      query: { when: { "*drop*table*, *drop*schema*, *truncate*table*, *delete*from*": OVERWRITES } },
      "rm, truncate": DELETES,
      "load, cp": { flags: "--replace, -f --force", when: { "--replace, -f": OVERWRITES } },
      "set-iam-policy, add-iam-policy-binding": GRANTS,
    },
  },
];

export const examples: Examples = {
  "gcloud compute instances list": "service-read",
  "gcloud beta sql backups list --instance a": "service-read",
  "gcloud compute instances delete list": "destructive service-change",
  "gcloud scheduler jobs run list": "service-change",
  "gcloud projects add-iam-policy-binding p --role r": "destructive service-change",
  "gcloud iam service-accounts keys create k.json": "destructive service-change",
  "gcloud auth print-access-token": "service-read; secret",
  "gcloud redis instances get-auth-string a": "service-read; secret",
  "gcloud iap oauth-clients describe a": "service-read; secret",
  "gcloud container clusters get-credentials a": "service-change",
  "gcloud run services list": "service-read",
  "gcloud run services list --format=json": "service-read; secret",
  "gcloud app versions describe v1": "service-read; secret",
  "gcloud compute instances reset --help": "",
  "gsutil ls gs://b": "service-read",
  "gsutil cp gs://b/a file:///etc/a": "service-change; write-tree file:///etc/a",
  "gsutil cp '.e*' -": "service-change; read .e*",
  "gsutil -m rsync -rd out gs://b": "destructive service-change; read-tree out",
  "bq query x": "service-change",
  "bq query 'drop table a.b'": "destructive service-change",
};
