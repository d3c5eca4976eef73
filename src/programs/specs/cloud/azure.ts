import type { CommandSpec, Examples, ProgramSpec } from "../../spec.js";
import { DELETES, GRANTS, MIRRORS, openRead, openSecret, SETS_SECRET, UNLISTED_DELETE } from "../common.js";
import { GROUPS } from "./azure-groups.js";

type Commands = NonNullable<CommandSpec["commands"]>;

const VERBS: Commands = {
  "delete, delete-*, purge": DELETES,
  "create-for-rbac, set-policy, grant, grant-access, admin-consent, set-permission, open-port": GRANTS,
  "regenerate, regenerate-*, renew, renew-*, reset-*-key, rotate-*key*": SETS_SECRET,
  [`get-access-token, generate-sas, get-shared-keys, get-connection-info, get-sas-urls, get-boot-log-uris,
    list-configuration, show-device-config-script, list-*key*, list-*credential*, list-*connection-string*, list-*secret*,
    list-*token*, list-publishing-*, show-*key*, show-*connection-string*, show-*secret*, show-*url`]: openSecret,
  [`list, show, exists, wait, logs, list-runs, get-instance-view, get-versions, get-upgrades, get-member-groups, get-stats,
    get-status, get-boot-log, get-default-policy, get-external-ip, name-exists, check-name*, list-*, show-*`]: openRead,
};

/** A group in which even `list` and `show` print credentials, or a workload's environment. */
const guarded = (commands: Commands = {}): CommandSpec => ({
  groups: GROUPS,
  commands: { ...commands, "list, show": openSecret, "set, reset": SETS_SECRET, ...VERBS },
});

const COMMANDS: Commands = {
  [`keys, key, admin-key, query-key, shared-key, credential, secrets, appsettings, connection-string, kv, auth, authsetting,
    storage-account, vpn-connection`]: guarded(),
  ...VERBS,
};

const group = (commands: Commands, more: CommandSpec = {}): CommandSpec => ({
  ...more,
  when: UNLISTED_DELETE,
  groups: GROUPS,
  commands: { ...commands, ...COMMANDS },
});

const NAMED_BY_HOST: CommandSpec = { options: { "-n --name": "label" } };

/** Only the plain table leaves out the environment of each container. */
const workloads = guarded({
  list: { ...openRead, when: { "!-o=table": { does: "secret" } } },
  logs: { ...openRead, commands: { show: openRead } },
});

/** The service checks the template, and changes nothing. */
const trial: CommandSpec = {
  does: "service-read",
  values: "-l --location, --mode, -r --result-format, -m --management-group-id",
  options: { "-f --template-file, -p --parameters": "read" },
  when: { "#1+": { does: "service-change" } },
};
const deployment = group({
  "what-if, validate": trial,
  create: {
    values: "--mode",
    when: { "--mode=complete": { destroys: "deletes every resource that the template lacks" } },
  },
});

const query: CommandSpec = {
  does: "service-read",
  values: "-q --graph-query, --analytics-query, --wiql, -w, --app, -t, --first",
};

export const azure: ProgramSpec = {
  program: "az",
  obeys: { ".azure": "" },
  summary: "Microsoft Azure: list, show and change cloud resources",
  does: "service-change",
  abbreviates: true,
  helps: "--help, -h",
  values: "-g --resource-group, -n --name, -o --output, --query, --subscription, --id, --ids, --include",
  options: {
    "--account-name, --vault-name, --hsm-name, --workspace-name, --hub-name, --registry": "label",
    "--debug, --with-secrets, --with-secure-properties, --show-values, --show-secrets, --include-user-data": "secret",
    "--include-full-endpoint-url, --include-static-delivery-attribute-secret --include-attrib-secret": "secret",
    "--blob-endpoint, --file-endpoint, --queue-endpoint, --table-endpoint, --account-endpoint, --endpoint": "code",
    "--blob-url, --connection-string, --login, --suffix, --org --organization": "code",
  },
  when: UNLISTED_DELETE,
  reader: "azure",
  commands: {
    "version, find": openRead,
    rest: { values: "-m --method", when: { "-m=delete": DELETES } },
    acr: group(
      {
        "check-health": "service-read",
        // Its commands take a registry's address as an operand.
        manifest: {
          options: { "-r --registry": "label" },
          values: "-n --name",
          commands: {
            "list, show, list-metadata, show-metadata": {
              does: "service-read",
              when: { "#1+": { does: "service-change" } },
            },
            delete: DELETES,
          },
        },
      },
      { options: { "-n --name, -r --registry": "label" } },
    ),
    ad: group({ "member, owner": group({ "add, remove": GRANTS, check: openRead }) }),
    "container, containerapp": workloads,
    deployment,
    "graph, monitor, boards": group({ query }),
    pipelines: group({ build: group({}) }),
    config: group({ get: "service-read" }),
    configure: { flags: "-l --list-defaults", when: { "-l": { does: "service-read" } } },
    bicep: { commands: { "version, list-versions": "service-read", "build, lint, format, decompile": "run" } },
    iot: group(
      { "policy, access-policy, device-identity, module-identity, enrollment, enrollment-group": guarded() },
      NAMED_BY_HOST,
    ),
    keyvault: group({
      "secret, key, certificate": guarded({
        "list, list-versions, list-deleted, get-default-policy": openRead,
        "show-deleted": openSecret,
      }),
    }),
    role: group({ "create, update": GRANTS }),
    storage: group({ sync: MIRRORS, remove: DELETES }),
    "webapp, functionapp": group({ tail: openRead, backup: guarded() }),
    appconfig: group({ revision: guarded() }, NAMED_BY_HOST),
    [GROUPS]: group({}),
    ...VERBS,
  },
};

export const examples: Examples = {
  "az vm list -o table": "service-read",
  "az vm list-sizes --location a": "service-read",
  "az policy assignment list": "service-read",
  "az storage blob list --connection-string BlobEndpoint=https://a.example": "service-change",
  "az storage blob list --account-name a -c c --prefix=@.env": "service-read; read .env",
  "az storage blob list --prefix @~/.npmrc": "service-change; read ~/.npmrc",
  "az storage blob list --account-n a.example/": "service-change",
  "az keyvault key list --id https://a.example": "service-change",
  "az keyvault secret list --id https://a.vault.azure.net/": "service-read",
  "az keyvault secret show --vault-name a -n b": "service-read; secret",
  "az acr repository list -n a.example#": "service-change",
  "az acr build list": "service-change",
  "az storage account keys list": "service-read; secret",
  "az cosmosdb list-connection-strings": "service-read; secret",
  "az containerapp show -n a": "service-read; secret",
  "az deployment group what-if -g a -f main.json": "service-read; read main.json",
  "az group delete -n a --yes": "destructive service-change",
  "az role assignment create --role Owner": "destructive service-change",
  "az vm create -h": "",
  "az cosmosdb sql container list": "service-read",
  "az new-group item delete": "destructive service-change",
};
