import type { CommandSpec, Examples, ProgramSpec } from "../../spec.js";
import { DELETES, GRANTS, OVERWRITES, openRead, openSecret, printsText, SETS_SECRET } from "../common.js";

const DOCTL_GROUPS = `compute, account, action, apps app, balance, billing-history, invoice, projects, resources, vpcs,
  peerings, monitoring, alert, uptime, 1-click, droplet, droplet-action, droplet-autoscale, image, image-action, size, region,
  snapshot, volume, volume-action, ssh-key, tag, domain, records, firewall, load-balancer lb, certificate, cdn, floating-ip,
  reserved-ip, reserved-ipv6, floating-ip-action, reserved-ip-action, kubernetes k8s kube, cluster clusters, node-pool, options,
  registry, registries, repository repo, garbage-collection gc, tier, instance-size, serverless sls, functions fn, activations,
  namespaces, triggers, spaces, auth`;

const doctlVerbs = {
  "delete del rm d, delete-*, remove, flush": DELETES,
  "rebuild, restore": OVERWRITES,
  [`list ls, get, ratelimit, summary, actions, backups, kernels, neighbors, snapshots, logs, regions, sizes, versions, engines,
    slugs, get-upgrades, get-active, subscription-tiers, available-regions, list-*`]: openRead,
} as const;

const snowRead: CommandSpec = {
  does: "service-read",
  flags: "-a --all, --silent, -v --verbose",
  values: "-l --like, --in, --pattern, --database --dbname, --schema --schemaname, --role --rolename, --warehouse",
};

export const accounts: readonly ProgramSpec[] = [
  {
    program: "doctl",
    summary: "DigitalOcean: list and change droplets, clusters, apps and databases",
    does: "service-change",
    helps: "--help, -h",
    flags: "--no-header, -v --verbose",
    values: "-o --output, --format, --context",
    options: {
      "-u --api-url, -c --config, -t --access-token, --apihost": "code",
      "--trace, --save-env, --save-env-json": "secret",
      "--save, --save-as, -E, -J": "service-change",
    },
    groups: DOCTL_GROUPS,
    commands: {
      "version, help": printsText,
      "token, docker-config, kubernetes-manifest": openSecret,
      "kubeconfig, spec": { commands: { "show, get, exec-credential": openSecret } },
      keys: { commands: { "create, update": GRANTS, ...doctlVerbs } },
      // The record of a cluster, a user, a pool or a replica holds its password.
      "databases database db dbs": {
        groups: "options",
        commands: {
          "list ls": { ...openRead, when: { "-o=json, --format=*uri*": { does: "secret" } } },
          "get, connection conn": openSecret,
          "user, pool, replica": {
            commands: {
              "list ls, get, connection": openSecret,
              create: GRANTS,
              reset: SETS_SECRET,
              "delete rm": DELETES,
            },
          },
          "db, firewalls fw, maintenance-window, sql-mode, configuration, events, topics, indexes": {
            commands: { "append, replace": GRANTS, ...doctlVerbs },
          },
          ...doctlVerbs,
        },
      },
      ...doctlVerbs,
    },
  },
  {
    program: "hcloud, oci, linode-cli, scw",
    about: "",
    summary: "manage the servers of other clouds",
    does: "service-change",
    when: { "delete, bulk-delete, terminate": DELETES, rebuild: OVERWRITES },
  },
  {
    program: "auth0",
    summary: "list and change the applications, users and roles of an Auth0 tenant",
    does: "service-change",
    helps: "--help, -h",
    flags: "--json, --json-compact, --csv, --no-color, --no-input, --force",
    values: "--tenant",
    options: { "-r --reveal-secrets, --debug": "secret" },
    groups: `actions, modules, versions, apis, scopes, apps clients, session-transfer, domains, email, templates, logs, orgs,
      members, invitations, permissions, protection ap attack-protection, breached-password-detection bpd,
      brute-force-protection bfp, suspicious-ip-throttling sit, bot-detection, quickstarts qs, roles, rules, tenants,
      tenant-settings, universal-login ul, prompts, users, blocks, network-acl`,
    commands: {
      help: printsText,
      "list ls, show, search, search-by-email, tail, diff, check": {
        does: "service-read",
        values: "-n --number, -q --query, -s --sort, -f --filter, -l --language, --role-id",
      },
      "streams, event-streams, provider": { commands: { "list ls, show": "secret", "delete rm": DELETES } },
      test: { commands: { "token, login": { does: ["service-change", "secret"] } } },
      api: { when: { delete: DELETES } },
      "delete rm": DELETES,
      "assign add, remove": GRANTS,
    },
  },
  {
    program: "databricks",
    about: "--version, -v",
    // A bundle names the workspace that is called, and scripts to run.
    obeys: { "databricks.yml, databricks.yaml, bundle.yml, bundle.yaml": "" },
    summary: "list and change the jobs, clusters and data of a Databricks workspace",
    does: "service-change",
    helps: "--help, -h",
    values: "-p --profile, -o --output, -t --target",
    options: { "--host, --log-file, --json": "code", "--debug, --log-level, --sensitive": "secret" },
    groups: "account",
    commands: {
      "version, help": printsText,
      auth: { commands: { "profiles, describe": "service-read", "token, env": openSecret } },
      bundle: { commands: { schema: "nothing", destroy: DELETES } },
      api: { commands: { delete: DELETES } },
      fs: { commands: { ls: openRead, rm: DELETES } },
      "labs, ssh, sync, configure": { commands: {} },
      "tokens, token-management, service-principal-secrets": {
        commands: { "list, get": openRead, "create, create-obo-token": GRANTS, delete: DELETES },
      },
      "recipients, recipient-activation, providers": {
        commands: { "list, get, retrieve-token": openSecret, create: GRANTS, delete: DELETES },
      },
      "permissions, grants": { commands: { "get, get-*": openRead, "set, update": GRANTS } },
      "*": {
        commands: {
          "get-secret, get-*token*, get-*credential*, generate-*credential*": openSecret,
          "put-secret": SETS_SECRET,
          "put-acl, set-permissions, update-permissions": GRANTS,
          "delete, delete-*, permanent-delete, destroy, trash": DELETES,
          "list, get, me, events, exists, summary, spark-versions, cluster-status, all-cluster-statuses, list-*, get-*":
            openRead,
        },
      },
    },
  },
  {
    program: "snow",
    summary: "query and change Snowflake",
    does: "service-change",
    about: "--version, --info",
    helps: "--help, -h",
    values: "-c --connection, --format",
    groups: `object, stage, git, streamlit, snowpark, app, version, notebook, dbt, spcs, service, compute-pool,
      image-repository, image-registry, connection, release-directive, release-channel`,
    commands: {
      sql: { values: "-q --query", options: { "-f --filename": "read" }, reader: "database-shell" },
      "list, describe, status, test, logs, get-url, url, list-*": snowRead,
      "generate-jwt, token": "secret",
      "drop, remove, teardown": DELETES,
      share: GRANTS,
      "init, build, bundle": {},
    },
  },
];

export const examples: Examples = {
  "doctl compute droplet list --format ID": "service-read",
  "doctl compute droplet list -u https://a.example": "service-change",
  "doctl compute droplet delete list": "destructive service-change",
  "doctl k8s cluster kubeconfig show a": "service-read; secret",
  "doctl databases list": "service-read",
  "doctl databases user list a": "service-read; secret",
  "hcloud server delete a": "destructive service-change",
  "auth0 roles list --json": "service-read",
  "auth0 apps show a -r": "service-read; secret",
  "auth0 users delete a --force": "destructive service-change",
  "auth0 users roles assign a": "destructive service-change",
  "databricks jobs list": "service-read",
  "databricks jobs run-now 1": "service-change",
  "databricks secrets get-secret a b": "service-read; secret",
  "databricks bundle destroy": "destructive service-change",
  "snow object list table": "service-read",
  "snow object list table --host a.example": "service-change",
  "snow sql -q 'drop table a'": "destructive service-change",
};
