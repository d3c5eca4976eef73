import type { CommandSpec, Examples, ProgramSpec } from "../../spec.js";
import { DELETES, MIRRORS, PUBLISH, printsText, SETS_SECRET } from "../common.js";

const ACTS = { does: "service-change", why: "acts on infrastructure with the user's credentials" } as const;
const TEARS_DOWN = { destroys: "deletes the stack's resources, with the data in them" } as const;
const EDITS_STATE = { destroys: "overwrites or forgets the record of what is deployed" } as const;

/** Planning runs the project's providers and data sources with the user's credentials, so it is no read. */
const terraform = (fromState: CommandSpec): Omit<ProgramSpec, "program"> => ({
  obeys: { ".terraform": "" },
  summary: "plan and apply infrastructure as code",
  ...ACTS,
  about: "-version, --version, -v",
  helps: "-help, --help, -h",
  singleDash: true,
  options: { "-chdir": "chdir" },
  commands: {
    "fmt, validate, get, providers, graph, modules, metadata": "run",
    init: {
      does: "run",
      flags: "-migrate-state, -force-copy",
      when: { "-migrate-state": { does: "service-change" }, "-force-copy": { does: "service-change", ...EDITS_STATE } },
    },
    version: { does: "nothing", flags: "-json" },
    output: {
      ...fromState,
      flags: "-no-color, -json, -raw, -show-sensitive",
      when: { "-json, -raw, -show-sensitive, #1+": { does: "secret" } },
    },
    show: "secret",
    state: {
      commands: { list: fromState, "show, pull": "secret", "rm, push": EDITS_STATE, "mv, replace-provider": {} },
    },
    workspace: { commands: { list: fromState, show: "service-read", delete: EDITS_STATE } },
    "plan, import": { flags: "-destroy", values: "-var, -var-file, -target" },
    apply: {
      flags: "-auto-approve, -destroy",
      values: "-var, -var-file, -target, -replace",
      when: { "-destroy, -replace": TEARS_DOWN },
    },
    destroy: { flags: "-auto-approve", values: "-var, -var-file, -target", ...TEARS_DOWN },
    "force-unlock": { destroys: "breaks a lock that another run may hold" },
    "console, login, logout, refresh, taint, untaint, test": {},
  },
});

const pulumiRead: CommandSpec = {
  does: "service-read",
  flags: "-a --all, -j --json, -v --verbose, -i --show-ids, -u --show-urns, --show-name",
  options: { "--show-secrets": "secret" },
};

/** These options make Ansible load the project's files, and reach no host. */
const ONLY_LISTS = "--syntax-check, --list-hosts, --list-tasks, --list-tags";

export const infrastructure: readonly ProgramSpec[] = [
  { program: "terraform", ...terraform({ does: "service-read" }) },
  {
    program: "tofu",
    ...terraform({ does: "service-change", why: "may run a command that the project's encryption settings name" }),
  },
  {
    program: "terragrunt",
    about: "",
    summary: "run Terraform over many modules",
    ...ACTS,
    flags: "-destroy --destroy",
    commands: {
      "validate, fmt, hclfmt, hclvalidate, hcl, graph-dependencies": "run",
      "*": { when: { destroy: TEARS_DOWN, "-destroy": TEARS_DOWN, "state rm, state push": EDITS_STATE } },
      "destroy, destroy-all": TEARS_DOWN,
      state: { commands: { "rm, push": EDITS_STATE } },
    },
  },
  {
    program: "pulumi",
    obeys: { "Pulumi.yaml, Pulumi.yml, Pulumi.json": String.raw`backend|plugins|packages|\\` },
    summary: "deploy infrastructure that a program describes",
    ...ACTS,
    helps: "--help, -h",
    values: "-s --stack",
    commands: {
      "version, help": printsText,
      whoami: pulumiRead,
      "about, install, convert": "run",
      "up update, preview, refresh, import, new, login, logout": {},
      "destroy down dn": TEARS_DOWN,
      stack: {
        commands: { "ls list, history, output": pulumiRead, "rm remove, import": EDITS_STATE, export: "secret" },
      },
      state: { commands: { "delete, edit": EDITS_STATE } },
      config: { commands: { get: "secret", set: { flags: "--secret", when: { "--secret": SETS_SECRET } } } },
      plugin: { commands: { "ls list": pulumiRead } },
    },
  },
  {
    program: "cdk, cdktf",
    about: "",
    summary: "deploy infrastructure that a program describes",
    ...ACTS,
    values: "-a --app, -c --context, --profile, -o --output",
    commands: {
      "synth synthesize, list ls, doctor, context, metadata, init, notices, acknowledge ack, get, convert, validate, help":
        "run",
      "deploy, diff, bootstrap, import, watch, rollback, drift": {},
      "destroy, gc": TEARS_DOWN,
    },
  },
  {
    program: "packer",
    summary: "build machine images",
    ...ACTS,
    about: "-version, --version, -v",
    helps: "-help, --help, -h",
    singleDash: true,
    commands: {
      version: "nothing",
      "validate, fmt, inspect, fix, hcl2_upgrade, init, console": "run",
      plugins: { commands: { "installed, required": "run" } },
      build: { flags: "-force", when: { "-force": { destroys: "deletes the images of an earlier build" } } },
    },
  },
  {
    program: "sam, serverless sls, sst, amplify",
    about: "",
    summary: "deploy serverless applications",
    ...ACTS,
    commands: { "synth, validate, fmt, build": "run", "delete, remove": TEARS_DOWN, publish: PUBLISH, deploy: {} },
  },
  {
    program: "ansible, ansible-playbook, ansible-console",
    about: "",
    summary: "configure servers",
    does: "service-change",
    why: "runs commands on other hosts",
    abbreviates: true,
    flags: ONLY_LISTS,
    values: "-i --inventory, -e --extra-vars, -l --limit, -t --tags, -m --module-name, -a --args, -u --user",
    when: { [ONLY_LISTS]: { does: "run", why: "loads the project's plugins and inventory" } },
  },
  {
    program: "ansible-galaxy",
    summary: "install, build and publish Ansible roles and collections",
    does: "run",
    groups: "collection, role",
    commands: { "publish, import, delete, setup": PUBLISH },
  },
  {
    program: "ansible-doc, ansible-config, ansible-inventory, ansible-lint, ansible-test, ansible-community",
    summary: "check and describe an Ansible project",
    does: "run",
  },
  {
    program: "ansible-pull, ansible-runner, ansible-navigator, ansible-rulebook, salt, cap, kamal, fastlane, eas",
    about: "",
    summary: "configure servers, or ship apps",
    does: "service-change",
    commands: { "remove, *:delete": DELETES, "submit, deliver, supply": PUBLISH },
  },
  {
    program: "rclone",
    about: "",
    summary: "copy and sync files with remote storage",
    does: "service-change",
    flags: "-n --dry-run",
    commands: {
      "version, help": { does: "nothing", operands: "text" },
      "delete, deletefile, purge, cleanup, dedupe, move, moveto": { when: { "!-n=": DELETES } },
      "sync, bisync": { when: { "!-n=": MIRRORS } },
    },
  },
  {
    program: "s3cmd, azcopy, mc, restic",
    about: "",
    summary: "sync or back up to remote storage",
    does: "service-change",
    flags: "--remove, --delete-removed, --delete-destination",
    commands: {
      "del, rm, remove, rb, forget, prune": DELETES,
      "sync, mirror": { when: { "--remove, --delete-removed, --delete-destination": MIRRORS } },
    },
  },
];

export const examples: Examples = {
  "terraform -chdir=infra validate": "chdir infra; run",
  "terraform apply": "service-change",
  "terraform apply -destroy": "destructive service-change",
  "terraform plan -destroy": "service-change",
  "terraform destroy -help": "",
  "terraform state rm a": "destructive service-change",
  "terraform output": "service-read",
  "terraform output -json": "service-read; secret",
  "tofu output": "service-change",
  "tofu state list": "service-change",
  "terragrunt run-all destroy": "destructive service-change",
  "pulumi up": "service-change",
  "pulumi stack ls": "service-read",
  "pulumi stack output --show-secrets": "service-read; secret",
  "pulumi destroy -y": "destructive service-change",
  "cdk synthesize A": "run",
  "cdk destroy A": "destructive service-change",
  "packer inspect .": "run",
  "sls remove": "destructive service-change",
  "ansible-playbook site.yml": "service-change",
  "ansible-playbook site.yml --check": "service-change",
  "ansible-playbook site.yml --syntax-check": "run",
  "ansible-galaxy collection publish a.tgz": "destructive service-change",
  "ansible-galaxy install -r a.yml": "run",
  "ansible-inventory --graph": "run",
  "ansible-pull -U a": "service-change",
  "rclone sync a b:c": "destructive service-change",
  "rclone copy a b:c": "service-change",
  "s3cmd sync --delete-removed a s3://b": "destructive service-change",
};
