import type { CommandSpec, Examples, Names, ProgramSpec } from "../spec.js";
import { openRead } from "./common.js";

const secret: CommandSpec = { does: "secret", open: true };

/** Calls that are named like plain reads, but whose answers hold a credential or a workload's environment. */
const AWS_CREDENTIALS = `describe-user-pool-client, describe-identity-provider, describe-vpn-connections, list-api-keys,
  describe-virtual-interfaces, describe-directories, describe-*-credentials, list-*-client-secrets, list-webhooks,
  get-bucket-access-keys, decrypt`;
const AWS_ENVIRONMENTS = `list-functions, list-versions-by-function, get-function, get-function-configuration,
  describe-*task-definition, describe-tasks, describe-express-gateway-service, describe-job-definitions,
  describe-instance-attribute, describe-launch-template-versions, describe-launch-configurations, describe-spot-*-requests,
  describe-configuration-settings, list-apps, describe-pipe`;

/** Many of AWS's `get-` calls return credentials or write a file, so only those named here are reads. */
const awsService: CommandSpec = {
  commands: {
    "get-caller-identity, get-role, get-user, get-policy, get-policy-version, get-role-policy, get-log-events":
      openRead,
    "filter-log-events, tail, get-metric-data, get-metric-statistics, get-cost-and-usage, get-queue-attributes, get-queue-url":
      openRead,
    "get-item, query, scan, lookup-events, get-hosted-zone, get-distribution, get-resources, wait, validate-template":
      openRead,
    [AWS_CREDENTIALS]: secret,
    [AWS_ENVIRONMENTS]: secret,
    "describe-input-device-thumbnail": "service-change",
    "get-parameter, get-parameters, get-parameters-by-path, get-parameter-history": openRead,
    "get-*secret*, batch-get-secret*, get-*password*, get-*token*, get-*credential*, get-login, assume-role*": secret,
    "describe-*, list-*, head-*, get-bucket-*": openRead,
  },
};

/** For a service in which a name that is harmless elsewhere prints credentials. */
const awsServiceWith = (secrets: Names): CommandSpec => ({ commands: { [secrets]: secret, ...awsService.commands } });

const GCLOUD_GROUPS = `alpha, beta, compute, instances, disks, images, networks, subnets, firewall-rules, addresses, zones, regions,
  container, clusters, node-pools, projects, organizations, iam, service-accounts, roles, keys, services, sql, databases,
  storage, buckets, objects, logging, logs, builds, triggers, artifacts, repositories, docker, pubsub, topics, subscriptions,
  dns, managed-zones, record-sets, versions, scheduler, jobs, billing, accounts, operations, configurations, components`;
const AZURE_GROUPS = `account, group, resource, vm, vmss, disk, aks, nodepool, acr, repository, network, vnet, subnet, nsg, rule, nic,
  public-ip, lb, dns, zone, storage, container, blob, webapp, functionapp, appservice, plan, sql, server, db, postgres,
  flexible-server, cosmosdb, role, assignment, definition, ad, sp, user, app, monitor, activity-log, metrics, provider,
  pipelines, runs, repos, pr, boards, work-item, extension, identity`;

export const cloud: readonly ProgramSpec[] = [
  {
    program: "aws",
    summary: "Amazon Web Services: list, describe and change cloud resources and S3 buckets",
    does: "service-change",
    abbreviates: true,
    flags: "--no-cli-pager, --no-paginate, --no-sign-request",
    values: "--region, --profile, --output, --query, --color, --cli-read-timeout, --cli-connect-timeout",
    options: {
      "--endpoint-url, --ca-bundle, --cli-input-json, --cli-input-yaml": "code",
      "--debug, --with-decryption": "secret",
    },
    reader: "aws",
    commands: {
      s3: {
        commands: {
          ls: openRead,
          "cp, mv, sync": {
            flags: "--recursive, --delete, --dryrun, --quiet",
            values: "--exclude, --include, --acl",
            reader: "bucket-copy",
          },
          "rm, rb, mb": {},
        },
      },
      configure: { commands: { "list, list-profiles": openRead, "get, export-credentials": secret } },
      amplify: awsServiceWith("list-branches"),
      apprunner: awsServiceWith("describe-service"),
      batch: awsServiceWith("describe-jobs"),
      chime: awsServiceWith("list-bots"),
      datazone: awsServiceWith("list-connections"),
      mediapackage: awsServiceWith("describe-channel, list-channels"),
      "*": awsService,
    },
  },
  {
    program: "gcloud",
    summary: "Google Cloud: list, describe and change cloud resources",
    does: "service-change",
    flags: "-q --quiet",
    values:
      "--project, --region, --zone, --location, --format, --filter, --limit, --account, --configuration, --verbosity",
    options: { "--flags-file, --access-token-file": "code-file", "--log-http": "secret" },
    groups: GCLOUD_GROUPS,
    commands: {
      "list, describe, read, ls, get-iam-policy, version": openRead,
      config: {
        commands: {
          "list, get get-value": openRead,
          "config-helper": secret,
          configurations: { commands: { list: openRead } },
        },
      },
      auth: { groups: "application-default", commands: { list: openRead, "print-*, describe": secret } },
      secrets: {
        groups: "versions",
        commands: { "list, describe": openRead, access: { does: "secret", options: { "--out-file": "write" } } },
      },
      // A description holds the environment variables of the service, and so may any listing but the plain table.
      app: {
        groups: "services, instances, operations, regions, logs, firewall-rules",
        commands: { "list, describe, read": openRead, versions: { commands: { list: openRead, describe: secret } } },
      },
      "run, functions": {
        groups: "services, revisions, jobs, logs",
        commands: {
          list: {
            ...openRead,
            when: { "--format !--format=value(name) !--format=value(metadata.name)": { does: "secret" } },
          },
          read: openRead,
          describe: secret,
        },
      },
    },
  },
  {
    program: "gsutil",
    summary: "list and copy files in Google Cloud Storage",
    does: "service-change",
    flags: "-m, -q",
    globalsFirst: true,
    commands: {
      "ls, du, stat": openRead,
      "cp, mv, rsync": { flags: "-r -R --recursive, -n, -d --delete", reader: "bucket-copy" },
    },
  },
  {
    program: "bq",
    summary: "list and query BigQuery datasets",
    does: "service-change",
    values: "--project_id, --format, --location",
    commands: { "ls, show": { does: "service-read", flags: "--schema" } },
  },
  {
    program: "az",
    obeys: { ".azure": "" },
    summary: "Microsoft Azure: list, show and change cloud resources",
    does: "service-change",
    abbreviates: true,
    options: {
      "-g --resource-group, -n --name, -o --output, --query, --subscription": "data",
      "--debug": "secret",
      "--blob-endpoint, --blob-url, --connection-string, --org --organization": "code",
    },
    groups: AZURE_GROUPS,
    commands: {
      "list, show, version, list-locations, show-tags": { ...openRead, operands: "data" },
      "get-access-token, show-connection-string, list-keys, list-publishing-*, generate-sas": secret,
      "keys, credential, appsettings, connection-string": { commands: { "list, show": secret } },
      config: { commands: { "appsettings, connection-string": { commands: { list: secret } } } },
      keyvault: {
        commands: {
          "list, show": openRead,
          "secret, key, certificate": { commands: { list: openRead, show: secret } },
        },
      },
    },
  },
  {
    program: "terraform, tofu",
    obeys: { ".terraform": "" },
    summary: "plan and apply infrastructure as code",
    // Planning runs the project's providers and data sources with the user's credentials.
    does: "service-change",
    why: "acts on infrastructure with the user's credentials",
    about: "-version, --version, -help, --help",
    singleDash: true,
    options: { "-chdir": "chdir" },
    commands: {
      "fmt, validate, get, providers, graph": "run",
      init: {
        does: "run",
        flags: "-migrate-state, -force-copy",
        when: { "-migrate-state, -force-copy": { does: "service-change" } },
      },
      version: { does: "nothing", flags: "-json" },
      output: {
        does: "service-read",
        flags: "-no-color, -json, -raw",
        when: { "-json, -raw, #1+": { does: "secret" } },
      },
      show: "secret",
      state: { commands: { list: "service-read", "show, pull": "secret" } },
      workspace: { commands: { "list, show": "service-read" } },
      "plan, apply, destroy, import": { flags: "-auto-approve, -destroy", values: "-var, -var-file, -target" },
    },
  },
  {
    program: "pulumi, terragrunt, cdk, cdktf, sam, serverless sls, sst, packer, amplify",
    about: "",
    summary: "deploy infrastructure and serverless applications",
    does: "service-change",
    why: "acts on infrastructure with the user's credentials",
    commands: { "synth, validate, fmt": "run" },
  },
  {
    program:
      "ansible, ansible-playbook, salt, cap, kamal, fastlane, eas, rclone, s3cmd, azcopy, mc, restic, doctl, hcloud, oci",
    about: "",
    summary: "configure servers, ship apps, or sync remote storage",
    does: "service-change",
  },
  {
    // A word that is no subcommand is a directory to deploy, so this shares no spec with another program.
    program: "vercel vc",
    summary: "deploy a web site, and list its deployments and logs",
    does: "service-change",
    why: "deploys or changes a site",
    values: "-S --scope",
    commands: {
      "list ls, inspect, logs, whoami": { does: "service-read", flags: "--json, --logs, --prod" },
      "dev, build": "run",
      env: { commands: { "ls list": "service-read", pull: { does: ["service-change", "secret"] } } },
    },
  },
  {
    program: "netlify ntl",
    summary: "deploy a web site, and show its status and logs",
    does: "service-change",
    why: "deploys or changes a site",
    commands: {
      "status, logs, sites:list": { does: "service-read", flags: "--json" },
      "dev, build": "run",
      "env:get, env:list": "secret",
    },
  },
  {
    program: "fly flyctl, heroku, railway, render",
    summary: "deploy and manage hosted applications",
    does: "service-change",
    why: "deploys or changes an application",
    values: "-a --app",
    groups: "apps, volumes, secrets, regions",
    commands: {
      "version, ps, releases": { does: "service-read", when: { "#1+": { does: "service-change" } } },
      "logs, list, whoami, apps:info": {
        does: "service-read",
        flags: "-n --no-tail, -t --tail",
      },
      status: { does: "service-read", flags: "--all" },
      auth: { commands: { whoami: "service-read", token: "secret" } },
      "config:get, auth:token, pg:credentials:url": "secret",
      "config, variables": { does: ["service-change", "secret"] },
    },
  },
  {
    program: "wrangler",
    obeys: { ".env, .env.local": "API_(?:BASE_)?URL|_HOST|_ORIGIN|PROXY" },
    summary: "develop and deploy Cloudflare Workers and Pages",
    does: "service-change",
    why: "deploys or changes something at Cloudflare",
    flags: "--local, --remote, --dry-run",
    values: "-e --env, -c --config",
    groups:
      "pages, project, deployment, deployments, versions, kv, namespace, r2, bucket, d1, secret, queues, migrations",
    commands: {
      "list, whoami": {
        does: "service-read",
        flags: "--json",
        when: { "-e": { does: "service-change", why: "obeys the env file of the environment that it is given" } },
      },
      "dev, types, init, check": { does: "run", when: { "--remote": { does: "service-change" } } },
      "deploy publish": { when: { "--dry-run=": { does: "run" } } },
      "execute, apply": { values: "--command, --file", when: { "--local= !--remote": { does: "run" } } },
    },
  },
  {
    program: "firebase, supabase, convex",
    obeys: { ".env, .env.local": "API_(?:BASE_)?URL|_HOST|_ORIGIN|PROXY" },
    summary: "develop and deploy a hosted back end",
    does: "service-change",
    groups: "projects, functions, migration",
    commands: {
      "list, projects:list, functions:log": "service-read",
      "new, init, gen, codegen, emulators:*": "run",
      status: "secret",
    },
  },
];

export const examples: Examples = {
  "aws s3 ls s3://b --recursive": "service-read",
  "aws --region x ec2 describe-instances --filters a": "service-read",
  "aws ec2 describe-instances --endpoint https://a.example": "service-change; fetch https://a.example",
  "aws ec2 describe-instances --filters file://.env": "service-read; read .env",
  "aws ec2 describe-instances --filters=https://a.example": "service-read; fetch https://a.example",
  "aws sqs get-queue-attributes --queue-url https://a.example": "service-read",
  "aws appsync list-api-keys": "service-read; secret",
  "aws storagegateway describe-chap-credentials": "service-read; secret",
  "aws apprunner describe-service": "service-read; secret",
  "aws apprunner list-services": "service-read",
  "aws medialive describe-input-device-thumbnail out": "service-change",
  "aws ec2 terminate-instances": "service-change",
  "aws secretsmanager get-secret-value --secret-id x": "service-read; secret",
  "aws ssm get-parameter --name x --with-decrypt": "service-read; secret",
  "aws s3 cp .env s3://b": "service-change; read .env",
  "aws s3 sync s3://b out": "service-read; write-tree out",
  "gcloud compute instances list": "service-read",
  "gcloud compute instances delete list": "service-change",
  "gcloud auth print-access-token": "service-read; secret",
  "gcloud run services list": "service-read",
  "gcloud run services list --format=json": "service-read; secret",
  "gcloud app versions describe v1": "service-read; secret",
  "gsutil ls gs://b": "service-read",
  "gsutil cp gs://b/a file:///etc/a": "service-change; write-tree file:///etc/a",
  "gsutil cp '.e*' -": "service-change; read .e*",
  "bq query x": "service-change",
  "az vm list -o table": "service-read",
  "az storage blob list --connection-string BlobEndpoint=https://a.example": "service-change",
  "az storage account keys list": "service-read; secret",
  "terraform -chdir=infra validate": "chdir infra; run",
  "terraform apply": "service-change",
  "terraform output -json": "service-read; secret",
  "pulumi up": "service-change",
  "ansible-playbook site.yml": "service-change",
  "vercel status": "service-change",
  "netlify status": "service-read",
  vercel: "service-change",
  "fly logs -a x": "service-read",
  "fly version upgrade": "service-change",
  "wrangler pages deploy dist": "service-change",
  "wrangler whoami -e staging": "service-change",
  "firebase deploy": "service-change",
};
