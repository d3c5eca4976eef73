import type { CommandSpec, Examples, ProgramSpec } from "../spec.js";
import { openRead } from "./common.js";

/** Not open: podman takes its global options, such as `--runtime PROGRAM`, after the subcommand too. */
const read: CommandSpec = {
  does: "service-read",
  flags: `-a --all, -q --quiet, -s --size, -l --latest, -v --verbose, --no-trunc, --no-stream, --digests, --services, --short`,
  values: "-f --filter, --format, -n --last, --since, --until, --status, --limit",
};
const logs: CommandSpec = {
  does: "service-read",
  flags: "-f --follow, -t --timestamps, --details, --no-color, --no-log-prefix",
  values: "-n --tail, --since, --until",
};
const helmRead: CommandSpec = { ...openRead, options: { "--endpoint": "code" } };
const alias = (means: string, spec: CommandSpec = {}): CommandSpec => ({ ...spec, means });
/** The whole record holds the container's environment, and so may any template but one for its state. */
const inspect: CommandSpec = {
  does: "secret",
  why: "prints environment variables, which may hold credentials",
  flags: "-s --size",
  values: "-f --format, --type",
  reader: "inspect",
};
const start: CommandSpec = {
  flags: "-d --detach, -i --interactive, -t --tty, -T, --rm, --privileged",
  values:
    "-e --env, -v --volume, -p --publish, -w --workdir, -u --user, --name, --network, --entrypoint, --platform, --mount",
  options: { "--env-file": "read" },
  operands: { first: ["text"], each: "rest" },
};
/** What `obeys` cannot look into: a file on another host, or on standard input. */
const UNSEEN_FILE = "--file=*:*, --file=-, --file=github.com/*";
const composeReads = {
  [UNSEEN_FILE]: { does: "service-change", why: "loads a file that cannot be seen into" },
} as const;
const compose: CommandSpec = {
  does: "service-change",
  obeys: {
    ".env": "COMPOSE_(?:FILE|ENV_FILES)|DOCKER_",
    "compose.yaml compose.yml compose.override.yaml compose.override.yml, docker-compose.yaml docker-compose.yml docker-compose.override.yaml docker-compose.override.yml": String.raw`\b(?:include|extends)["']?\s*:|\\[xuU\n]|^\s*\?`,
  },
  values: "-p --project-name, --profile",
  options: { "-f --file, --env-file": "read", "--project-directory": "code" },
  globalsFirst: true,
  commands: {
    "ps, ls, images, port, version": { ...read, when: composeReads },
    logs: { ...logs, when: composeReads },
    "config convert": {
      does: "secret",
      why: "prints settings with their variables filled in",
      flags: "-q --quiet, --services, --volumes, --profiles, --images",
      when: {
        "-q=, --services=, --volumes=, --profiles=, --images=": { does: "service-read" },
        [UNSEEN_FILE]: { does: ["service-change", "secret"] },
      },
    },
    "run, exec": start,
    "up, down, build, pull, push, start, stop, restart, rm, kill": { flags: "-d --detach, -v --volumes" },
  },
};

const REDIRECTS = `-s --server, --kubeconfig --config, --kuberc, --token, --as, --as-group, --as-uid, --client-certificate,
  --client-key, --certificate-authority, --cache-dir, --profile, --profile-output, --log-file, --log-dir`;
/** A high level logs the bodies of responses. */
const LOG_LEVELS = "-v --v, --vmodule, --loglevel";
const FROM_FILES = { "-f --filename, -k --kustomize": "code" } as const;
const printing: CommandSpec["when"] = {
  "-o=*file*": { does: "service-change", why: "reads a template file" },
  "*secret* -o !-o=name !-o=wide, *secret* --template": { does: "secret" },
};
const kubeRead: CommandSpec = {
  ...openRead,
  values: "-o --output, --template, -l --selector, -c --container",
  when: printing,
};

export const containers: readonly ProgramSpec[] = [
  {
    program: "docker, podman, nerdctl",
    summary: "build, run and inspect containers and images",
    does: "service-change",
    why: "changes containers or images, outside any sandbox",
    about: "--version, -v, --help",
    globalsFirst: true,
    flags: "-D --debug",
    values: "-c --context, -l --log-level",
    options: { "-H --host, --config": "code" },
    commands: {
      logs,
      "ps, images, version, info, stats, port, diff, events": read,
      search: { ...read, when: { "*/*": { does: "service-change" } } },
      top: { does: "service-read", operands: { first: ["text"], each: "code" } },
      history: {
        does: "service-read",
        flags: "-H --human, -q --quiet",
        values: "--format",
        options: { "--no-trunc": "secret" },
      },
      inspect,
      "run, exec, create": start,
      "build, pull, push, tag, start, stop, restart, kill, login": {},
      "rm, rmi": { flags: "-f --force, -v --volumes" },
      container: {
        commands: {
          "ls list ps": alias("ps", read),
          logs: alias("logs", logs),
          "stats, port, diff": read,
          inspect,
          run: alias("run", start),
          exec: alias("exec", start),
          "rm remove": alias("rm", { flags: "-f --force, -v --volumes" }),
          kill: alias("kill"),
          stop: alias("stop"),
        },
      },
      image: {
        commands: {
          "ls list": alias("images", read),
          inspect,
          "rm remove": alias("rmi", { flags: "-f --force" }),
          push: alias("push"),
          build: alias("build"),
        },
      },
      "network, volume, context, node": {
        commands: { "ls list, inspect, show": read, "rm remove, prune": { flags: "-f --force, -a --all" } },
      },
      "buildx, service, stack, secret, plugin, machine": { commands: { "ls list, ps, version": read } },
      system: { commands: { "df, info": read, prune: { flags: "-f --force, -a --all, --volumes" } } },
      compose,
    },
  },
  {
    program: "docker-compose podman-compose",
    means: "docker compose",
    summary: "start, stop and inspect a set of containers",
    ...compose,
  },
  {
    program: "kubectl, oc",
    summary: "inspect and change a Kubernetes cluster",
    does: "service-change",
    why: "changes a cluster",
    flags: "-A --all-namespaces",
    values: "-n --namespace, --context, --cluster, --user, --request-timeout",
    options: { [REDIRECTS]: "code", [LOG_LEVELS]: "code" },
    commands: {
      get: { ...kubeRead, options: { ...FROM_FILES, "--raw": "code" } },
      describe: {
        ...kubeRead,
        options: FROM_FILES,
        when: { "*secret*": { does: "secret" } },
      },
      "logs, top, explain, events, version, api-resources, api-versions": kubeRead,
      wait: { ...kubeRead, options: FROM_FILES },
      "cluster-info": { does: "service-read", commands: { dump: "service-change" } },
      rollout: { commands: { "status, history": { ...kubeRead, options: FROM_FILES } } },
      auth: { commands: { "can-i, whoami": kubeRead } },
      config: {
        commands: {
          "current-context, get-contexts, get-clusters, get-users": kubeRead,
          view: {
            does: "service-read",
            flags: "--minify",
            values: "-o --output, --template",
            options: { "--raw, --flatten": "secret" },
            when: printing,
          },
        },
      },
      create: {
        options: { "-f --filename": "text", "--from-env-file": "read" },
        commands: { token: { does: ["service-change", "secret"] } },
      },
      "apply, delete, replace, patch, scale, edit": {
        flags: "--all, --force",
        values: "-f --filename, -l --selector, -p --patch",
      },
      "exec, run, debug": { flags: "-i --stdin, -t --tty", values: "-c --container, --image" },
      kustomize: "run",
    },
  },
  {
    program: "helm",
    summary: "install, inspect and render Kubernetes charts",
    does: "service-change",
    values: "-n --namespace, --kube-context",
    options: {
      "--kubeconfig, --kube-apiserver, --kube-token, --kube-as-user, --kube-as-group, --kube-ca-file": "code",
      "--registry-config, --repository-config, --repository-cache, --content-cache, --post-renderer": "code",
    },
    commands: {
      "list ls, history hist, search, version": helmRead,
      status: {
        does: "service-read",
        flags: "--show-resources",
        values: "--revision",
        options: { "-o --output, --debug": "secret" },
      },
      get: "secret",
      "template, lint, package, create, show inspect, dependency dep, pull fetch": "run",
      "repo, plugin": { commands: { "list ls": helmRead } },
      "uninstall un delete del, install, upgrade, rollback": {},
    },
  },
  {
    program: "kind, minikube, k3d, colima, limactl, multipass, orb",
    summary: "start and stop local clusters and virtual machines",
    does: "service-change",
    commands: { "list ls, version": "service-read" },
  },
  { program: "kustomize", summary: "render Kubernetes manifests", does: "run" },
  {
    program:
      "argocd, flux, istioctl, eksctl, helmfile, skaffold, tilt, k9s, kubectx, kubens, nomad, consul, skopeo, crane, buildah, act, vagrant",
    about: "",
    summary: "deploy to or manage clusters and registries",
    does: "service-change",
  },
];

export const examples: Examples = {
  "docker ps -a": "service-read",
  "docker container ls": "service-read",
  "podman info --runtime=./x": "service-change",
  "kubectl get pods --cache_dir=x": "service-change",
  "docker -H tcp://a.example ps": "service-change",
  "docker inspect web": "service-read; secret",
  "docker inspect -f {{.State.Status}} web": "service-read",
  "docker inspect -f '{{json .Config}}' web": "service-read; secret",
  "docker run --rm -v /:/host alpine ls": "service-change",
  "docker compose -f dev.yml logs -f web": "read dev.yml; service-read",
  "docker compose -f oci://a.example/x ps": "read oci://a.example/x; service-change",
  "docker compose -f - logs": "service-change",
  "docker compose --project-directory sub ps": "service-change",
  "docker-compose config": "service-read; secret",
  "kubectl -n prod get pods -o wide": "service-read",
  "kubectl get secrets": "service-read",
  "kubectl get secret -L -l -oyaml": "service-change",
  "kubectl get secret -o yaml -L -o=name": "service-change",
  "kubectl get cm,Secret -oyaml": "service-read; secret",
  "kubectl get secrets --vmodule=request=10": "service-change",
  "kubectl get secret a -o go-template-file=t": "service-read; secret",
  "kubectl wait secret/a --for=create -o yaml": "service-read; secret",
  "kubectl auth whoami -o go-template-file=.env": "service-change",
  "kubectl config view -o jsonpath-file=.env": "service-change",
  "kubectl get pods --server=https://a.example": "service-change",
  "kubectl --new-option get delete pod x": "service-change",
  "kubectl config view --raw": "service-read; secret",
  "helm list -A": "service-read",
  "helm repo list --repository-config .env": "service-change",
  "helm get values app": "service-read; secret",
  "kind delete cluster": "service-change",
  "kustomize build .": "run",
  "argocd app sync x": "service-change",
};
