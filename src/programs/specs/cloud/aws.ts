import type { CommandSpec, Examples, Names, ProgramSpec } from "../../spec.js";
import { DELETES, GRANTS, MIRRORS, OVERWRITES, openRead, openSecret, SETS_SECRET } from "../common.js";

/** Calls that are named like plain reads, but whose answers hold a credential or a signed URL. */
const CREDENTIALS = `describe-user-pool-client, describe-identity-provider, describe-vpn-connections, list-api-keys,
  describe-virtual-interfaces, describe-directories, list-webhooks, decrypt, get-login, generate-db-auth-token,
  get-vpn-connection-device-sample-configuration, get-backend-auth, get-job-details, get-third-party-job-details,
  get-session-endpoint, get-compute-access, get-instance-access, get-data-access, get-ice-server-config, get-attendee,
  get-accessor, get-ingest-configuration, get-wireless-device, get-oidc-info, get-opentdf-config, get-baidu-channel,
  get-gcm-channel, get-procurement-portal-preference, get-player-connection-details, get-usage-plan-key,
  get-usage-plan-keys, get-registration-code, get-job-unlock-code, get-identity-provider-by-identifier,
  get-layer-version, get-layer-version-by-arn, get-component-version-artifact, get-document-content, get-prompt-file,
  get-attached-file, get-upload, get-upload-job-path, get-dashboard-for-job-run, get-resource-dashboard,
  get-term-for-report, get-codegen-job, get-suite-run-report, get-parameters-for-import, get-parameters-for-export,
  get-work-units, get-deployable-patch-snapshot-for-instance, get-tax-registration-document, get-*vocabulary,
  get-*secret*, batch-get-secret*, get-*password*, get-*token*, get-*credential*, get-*api-key*, get-*stream-key*,
  batch-get-stream-key, get-*access-keys, get-*access-details, get-*connection-string, get-*-url, get-*-url-*,
  get-*-urls, get-*-link, get-*-links, describe-*-credentials, list-*-client-secrets, assume-role*`;

/** Calls whose answers hold a workload's environment. */
const ENVIRONMENTS = `list-functions, list-versions-by-function, get-function, get-function-configuration,
  describe-*task-definition, describe-tasks, describe-express-gateway-service, describe-job-definitions,
  describe-instance-attribute, describe-launch-template-versions, describe-launch-configurations, describe-spot-*-requests,
  describe-configuration-settings, list-apps, describe-pipe, get-launch-template-data, get-*environment-variables,
  get-agent-runtime, get-harness, get-container-services, get-container-service-deployments, batch-get-builds,
  batch-get-build-batches, batch-get-projects, batch-get-sandboxes, get-microvm-image-version, get-web-function-revision`;

/** Calls that are named like reads, but write a file that an operand names, or take something from the service. */
const NOT_READS = `describe-input-device-thumbnail, get-object, get-object-torrent, get-object-annotation, get-sdk,
  get-hosted-configuration-version, get-latest-configuration, get-introspection-schema, get-connection-function,
  get-package-version-asset, get-lineage-event, get-snapshot-block, get-job-output, get-thing-shadow, get-clip,
  get-position-estimate, get-resource-position, get-media, get-media-for-fragment-list, get-work-unit-results,
  get-image-frame, get-image-set-metadata, get-read-set, get-reference, get-tile, get-glyphs, get-sprites,
  get-static-map, get-style-descriptor, get-code-binding-source, get-raw-message-content, get-activity-task, get-id,
  get-user-attribute-verification-code, get-map-*, get-sol-*-content, get-sol-*-descriptor`;

const ACCESS = `add-permission, add-layer-version-permission, add-user-to-group, add-role-to-instance-profile,
  create-access-key, create-login-profile, update-login-profile, create-service-specific-credential, create-grant,
  create-policy-version, set-default-policy-version, update-assume-role-policy, put-public-access-block,
  modify-snapshot-attribute, modify-image-attribute, modify-db-snapshot-attribute, create-access-entry,
  associate-access-policy, create-account-assignment, create-function-url-config, admin-set-user-password,
  admin-add-user-to-group, put-user-policy, put-role-policy, put-group-policy, put-bucket-policy, put-key-policy,
  put-resource-policy, set-repository-policy, attach-*-policy, detach-*-policy, put-*-acl, authorize-*, revoke-*`;

/** A name that is given in full wins over a pattern, and an earlier pattern over a later one. */
const calls = (change: CommandSpec): NonNullable<CommandSpec["commands"]> => ({
  [`get-queue-url, get-account-password-policy, get-credential-report, get-function-url-config, get-vpc-link,
    get-vpc-links, get-random-password, get-parameter, get-parameters, get-parameters-by-path`]: openRead,
  [CREDENTIALS]: openSecret,
  [ENVIRONMENTS]: openSecret,
  [NOT_READS]: {},
  [ACCESS]: { ...change, ...GRANTS },
  "put-secret-value, update-secret, rotate-secret": SETS_SECRET,
  "put-parameter": { flags: "--overwrite", when: { "--overwrite": SETS_SECRET } },
  "publish-package-version, put-image": { destroys: "publishes a package or an image" },
  "put-bucket-lifecycle, put-bucket-lifecycle-configuration, backtrack-db-cluster": OVERWRITES,
  [`schedule-key-deletion, close-account, leave-organization, release-address, dispose-package-versions,
    delete, delete-*, batch-delete-*, admin-delete-*, force-delete-*, terminate-*, purge-*, deregister-*`]: {
    ...change,
    ...DELETES,
  },
  [`tail, query, scan, wait, filter-log-events, start-query, validate-template, validate-policy, transact-get-items,
    estimate-template-cost, test-dns-answer, test-event-pattern, test-metric-filter, decode-authorization-message, select-resource-config,
    describe-*, list-*, head-*, get-*, batch-get-*, batch-describe-*, search, search-*, lookup-*, simulate-*-policy,
    admin-get-user, admin-list-*`]: openRead,
});

const service: CommandSpec = { commands: calls({}) };

/** For a service in which a name that is harmless elsewhere prints credentials, or is no read. */
const serviceWith = (names: Names, spec = openSecret): CommandSpec => ({
  commands: { [names]: spec, ...service.commands },
});

/** EC2 only checks the permissions for a call that is given `--dry-run`. */
const mayBeTried: CommandSpec = {
  open: true,
  flags: "--dry-run, --no-dry-run",
  when: { "--dry-run= !--no-dry-run": { does: "service-read" } },
};

const copy: CommandSpec = {
  flags: "--recursive, --delete, --dryrun, --quiet, --only-show-errors, --no-progress, --size-only, --exact-timestamps",
  values: "--exclude, --include, --acl, --cache-control, --content-type, --storage-class",
  when: { "--delete": MIRRORS, "--acl=public*, --acl=authenticated*": GRANTS },
  reader: "bucket-copy",
};

export const aws: ProgramSpec = {
  program: "aws",
  summary: "Amazon Web Services: list, describe and change cloud resources and S3 buckets",
  does: "service-change",
  abbreviates: true,
  helps: "help, --help, -h",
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
        "cp, mv, sync": copy,
        rm: {
          ...DELETES,
          flags: "--recursive, --dryrun, --quiet",
          values: "--exclude, --include",
          when: { "--dryrun": { does: "service-read" } },
        },
        rb: DELETES,
        mb: {},
        presign: openSecret,
      },
    },
    configure: { commands: { "list, list-profiles": openRead, "get, export-credentials": openSecret } },
    ec2: {
      commands: {
        ...calls(mayBeTried),
        "run-*, create-*, start-*, stop-*, reboot-*, modify-*, attach-*, detach-*, associate-*, allocate-*, copy-*":
          mayBeTried,
      },
    },
    amplify: serviceWith("list-branches, get-app, get-branch"),
    apprunner: serviceWith("describe-service"),
    batch: serviceWith("describe-jobs"),
    chime: serviceWith("list-bots, get-bot"),
    "datazone, glue, outposts": serviceWith("list-connections, get-connection, get-connections"),
    artifact: serviceWith("get-report"),
    "ssm-sap": serviceWith("get-database"),
    ivs: serviceWith("get-channel, batch-get-channel, get-stream-session"),
    mediapackage: serviceWith("describe-channel, list-channels"),
    apigateway: serviceWith("get-export", {}),
    appconfig: serviceWith("get-configuration", {}),
    cloudfront: serviceWith("get-function", {}),
    codeguruprofiler: serviceWith("get-profile", {}),
    // Its queries may be any SQL statement.
    "timestream-query": serviceWith("query", {}),
    "*": service,
  },
};

export const examples: Examples = {
  "aws s3 ls s3://b --recursive": "service-read",
  "aws --region x ec2 describe-instances --filters a": "service-read",
  "aws ec2 describe-instances --endpoint https://a.example": "service-change; fetch https://a.example",
  "aws ec2 describe-instances --filters file://.env": "service-read; read .env",
  "aws ec2 describe-instances --filters file://~/.npmrc": "service-change; read ~/.npmrc",
  "aws ec2 describe-instances --filters=https://a.example": "service-read; fetch https://a.example",
  "aws sqs get-queue-attributes --queue-url https://a.example": "service-read",
  "aws sns get-topic-attributes --topic-arn a": "service-read",
  "aws iam get-account-password-policy": "service-read",
  "aws appsync list-api-keys": "service-read; secret",
  "aws apigateway get-api-keys --include-values": "service-read; secret",
  "aws glue get-connection --name a": "service-read; secret",
  "aws storagegateway describe-chap-credentials": "service-read; secret",
  "aws apprunner describe-service": "service-read; secret",
  "aws apprunner list-services": "service-read",
  "aws medialive describe-input-device-thumbnail out": "service-change",
  "aws s3api get-object --bucket b --key k out": "service-change",
  "aws ec2 terminate-instances": "destructive service-change",
  "aws ec2 terminate-instances --instance-ids i --dry-run": "service-read",
  "aws ec2 run-instances --dry-run --no-dry": "service-change",
  "aws iam attach-user-policy --user-name a": "destructive service-change",
  "aws secretsmanager get-secret-value --secret-id x": "service-read; secret",
  "aws ssm get-parameter --name x --with-decrypt": "service-read; secret",
  "aws s3 cp .env s3://b": "service-change; read .env",
  "aws s3 sync s3://b out": "service-read; write-tree out",
  "aws s3 sync out s3://b --delete": "destructive service-change; read-tree out",
  "aws s3 sync out s3://b --delete --dryrun": "service-read",
  "aws s3 rb s3://b --force": "destructive service-change",
  "aws help": "",
  "aws dynamodb put-item help": "",
  "aws configure set region help": "service-change",
  "aws s3 rb help help": "destructive service-change",
};
