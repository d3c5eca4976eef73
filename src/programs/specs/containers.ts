import { CONTROLS_MACHINE } from "../readers/containers.js";
import type { CommandSpec, Examples, ProgramSpec } from "../spec.js";
import { openRead, printsText } from "./common.js";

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
const PRIVILEGED = { destroys: CONTROLS_MACHINE };
/** Every option with a value is listed, since one that is not would hide those after it. */
const start: CommandSpec = {
  flags: `-d --detach, -i --interactive, -t --tty, -T --no-TTY --no-tty, --rm, --privileged, --init, -P --publish-all,
    --read-only, -q --quiet, --no-deps, --build, --service-ports, --use-aliases, --remove-orphans, --quiet-pull,
    --no-healthcheck, --oom-kill-disable, --sig-proxy, --use-api-socket, --replace`,
  values: `-e --env, -v --volume, -p --publish, -w --workdir, -u --user, --name, --network --net, --entrypoint,
    --platform, --mount, --volumes-from, --cap-add, --cap-drop, --device, --device-cgroup-rule, --security-opt, --pid,
    --ipc, --uts, --userns, --cgroupns, --cgroup-parent, -a --attach, --add-host, --annotation, -c --cpu-shares, --cpus,
    --cpuset-cpus, --cpu-period, --cpu-quota, --detach-keys, --dns, --dns-option, --dns-search, --domainname, --expose,
    --gpus, --group-add, --health-cmd, --health-interval, --health-retries, --health-start-period, --health-timeout,
    -h --hostname, --index, --ip, --ip6, -l --label, --link, --log-driver, --log-opt, --mac-address, -m --memory,
    --memory-reservation, --memory-swap, --network-alias, --pids-limit, --pull, --restart, --runtime, --shm-size,
    --stop-signal, --stop-timeout, --storage-opt, --sysctl, --tmpfs, --ulimit, --volume-driver, --pod`,
  options: { "--env-file, --label-file": "read", "--cidfile": "write" },
  operands: { first: ["text"], each: "rest" },
  reader: "container",
};
const PUSHES = { destroys: "publishes an image, over any that has the same tag" };
const build: CommandSpec = {
  flags: "--push, --load, --no-cache, --pull, -q --quiet, --rm, --force-rm, --check",
  values: `-t --tag, -f --file, --build-arg, --target, --platform, --progress, --label, --network, --cache-from,
    --cache-to, --build-context, --secret, --ssh, -o --output, --allow, --builder, --provenance, --sbom`,
  when: { "--push, -o=*push*, -o=*registry*": PUSHES, "--allow": PRIVILEGED },
};
const DATA_GOES = { destroys: "deletes volumes and the data in them" };
const remove: CommandSpec = { flags: "-f --force, -v --volumes, -s --stop", when: { "-v": DATA_GOES } };
const stop: CommandSpec = { values: "-t --time --timeout, -s --signal" };
const prune = (destroys: string): CommandSpec => ({
  flags: "-f --force, -a --all, --volumes",
  values: "--filter",
  destroys,
});
const history: CommandSpec = {
  does: "service-read",
  flags: "-H --human, -q --quiet",
  values: "--format",
  options: { "--no-trunc": "secret" },
};
const top: CommandSpec = { does: "service-read", operands: { first: ["text"], each: "code" } };
/** A name with a host in it sends the request there. */
const fromHub: CommandSpec = { ...read, when: { "*.*/*, *:*/*": { does: "service-change" } } };
const swarmRemoval = { destroys: "deletes it from the cluster" };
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
  values: "-p --project-name, --profile, --progress, --ansi, --parallel",
  options: { "-f --file, --env-file": "read", "--project-directory": "code" },
  globalsFirst: true,
  commands: {
    "ps, ls, images, port, version, top, stats, events, volumes": { ...read, when: composeReads },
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
    "up, create": {
      flags: `-d --detach, --build, --no-build, --wait, --force-recreate, --no-deps, --remove-orphans,
        -V --renew-anon-volumes`,
      values: "--scale, --pull, -t --timeout, --wait-timeout, --exit-code-from",
      when: { "-V": DATA_GOES },
    },
    "down, rm": { ...remove, flags: `${remove.flags}, --remove-orphans`, values: "--rmi, -t --timeout" },
    build,
    "push, publish": PUSHES,
    "pull, start, stop, restart, kill, pause, unpause": stop,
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

const kubeChange: CommandSpec = {
  flags: `--all, --force, --prune, -R --recursive, --server-side, --force-conflicts, --overwrite, --wait, --now,
    --ignore-not-found, --record, --save-config`,
  values: `-f --filename, -k --kustomize, -l --selector, -p --patch, -o --output, --type, --replicas, --timeout, --image,
    --grace-period, --field-selector, -c --container, --to-revision, --port, --target-port, --name, --from,
    --from-literal, --patch-file`,
  options: { "--dry-run, --validate, --cascade": "text?" },
  reader: "kubernetes",
};
const kubeStart: CommandSpec = {
  flags: "-i --stdin, -t --tty, -q --quiet, --rm, --command, --privileged",
  values: "-c --container, --image, --restart, --env, -l --labels, --overrides, --target, --port",
  when: { "--privileged, --overrides=*privileged*, --overrides=*host*, node/*, nodes/*": PRIVILEGED },
};
const helmChange: CommandSpec = {
  flags: `-i --install, --wait, --atomic, --create-namespace, --reuse-values, --reset-values, --debug, --force,
    --force-replace, --keep-history, --cleanup-on-fail`,
  values: "--set, --set-string, --set-json, --version, --timeout, --repo, -f --values",
  options: { "--dry-run": "text?" },
};
const fluxRead: CommandSpec = { ...openRead, values: "-o --output" };

export const containers: readonly ProgramSpec[] = [
  {
    program: "docker, podman, nerdctl",
    helps: "--help, -h",
    summary: "build, run and inspect containers and images",
    does: "service-change",
    why: "changes containers or images, outside any sandbox",
    about: "--version, -v, --help",
    globalsFirst: true,
    flags: "-D --debug",
    values: "-c --context, -l --log-level",
    options: { "-H --host, --config": "code" },
    commands: {
      help: printsText,
      logs,
      "ps, images, version, info, stats, port, diff, events": read,
      search: { ...read, when: { "*/*": { does: "service-change" } } },
      top,
      history,
      inspect,
      "run, exec, create": start,
      build,
      push: PUSHES,
      "pull, tag, start, login, logout, save, load, cp, commit, export, import, attach, pause, unpause, rename, update, wait":
        {},
      trust: { commands: { inspect: fromHub } },
      "stop, restart, kill": stop,
      rm: remove,
      rmi: { flags: "-f --force" },
      container: {
        commands: {
          "ls list ps": alias("ps", read),
          logs: alias("logs", logs),
          "stats, port, diff": read,
          top,
          inspect,
          run: alias("run", start),
          exec: alias("exec", start),
          create: alias("create", start),
          "rm remove": alias("rm", remove),
          kill: alias("kill", stop),
          stop: alias("stop", stop),
          start: alias("start"),
          restart: alias("restart", stop),
          prune: prune("deletes every stopped container, of any project, with the files in it"),
        },
      },
      image: {
        commands: {
          "ls list": alias("images", read),
          inspect,
          history,
          "rm remove": alias("rmi", { flags: "-f --force" }),
          push: alias("push", PUSHES),
          build: alias("build", build),
          pull: alias("pull"),
          tag: alias("tag"),
        },
      },
      "network, context, node": {
        commands: { "ls list, inspect, show, ps": read, "rm remove, prune": { flags: "-f --force, -a --all" } },
      },
      volume: {
        commands: {
          "ls list, inspect": read,
          create: { values: "-o --opt, -d --driver, --label", when: { "-o=*device*": PRIVILEGED } },
          "rm remove, prune": prune(DATA_GOES.destroys),
        },
      },
      "buildx builder": {
        commands: {
          "ls list, version, du, inspect": read,
          "build b, bake": build,
          imagetools: { commands: { inspect: fromHub, create: PUSHES } },
        },
      },
      wait: read,
      checkpoint: { commands: { "ls list": read } },
      "service, stack": {
        commands: { create: start, "ls list, ps, services": read, logs, inspect, "rm remove down": swarmRemoval },
      },
      secret: {
        commands: { "ls list, inspect": read, "create, rm remove": { destroys: "changes the cluster's secrets" } },
      },
      config: { commands: { "ls list": read, "rm remove": swarmRemoval } },
      plugin: { commands: { "ls list": read, inspect, install: PRIVILEGED } },
      "machine, pod": {
        commands: { "ls list ps": read, "rm, reset": { destroys: "deletes it, with its containers" } },
      },
      manifest: {
        commands: { inspect: fromHub, push: PUSHES },
      },
      swarm: { commands: { "join-token, unlock-key": { does: ["service-change", "secret"] }, leave: swarmRemoval } },
      system: {
        commands: {
          "df, info, events": read,
          "prune, reset": prune(
            "deletes every stopped container and unused image, of any project, and perhaps volumes",
          ),
        },
      },
      compose,
    },
  },
  {
    program: "docker-compose podman-compose",
    helps: "--help, -h",
    means: "docker compose",
    summary: "start, stop and inspect a set of containers",
    ...compose,
  },
  {
    program: "kubectl, oc",
    helps: "--help, -h",
    summary: "inspect and change a Kubernetes cluster",
    does: "service-change",
    why: "changes a cluster",
    flags: "-A --all-namespaces",
    values: "-n --namespace, --context, --cluster, --user, --request-timeout",
    options: { [REDIRECTS]: "code", [LOG_LEVELS]: "code" },
    commands: {
      help: printsText,
      get: { ...kubeRead, options: { ...FROM_FILES, "--raw": "code" } },
      describe: {
        ...kubeRead,
        options: FROM_FILES,
        when: { "*secret*": { does: "secret" } },
      },
      "logs, top, explain, events, version, api-resources, api-versions": kubeRead,
      wait: { ...kubeRead, options: FROM_FILES },
      "cluster-info": { does: "service-read", commands: { dump: "service-change" } },
      rollout: {
        commands: {
          "status, history": { ...kubeRead, options: FROM_FILES },
          "restart, undo, pause, resume": kubeChange,
        },
      },
      auth: { commands: { "can-i, whoami": kubeRead } },
      config: {
        commands: {
          "current-context, get-contexts, get-clusters, get-users": kubeRead,
          "use-context use": { operands: { first: ["name"] } },
          "delete-context, delete-cluster, delete-user": { destroys: "deletes your access to a cluster" },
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
        ...kubeChange,
        options: { ...kubeChange.options, "--from-env-file": "read" },
        commands: {
          token: { does: ["service-change", "secret"] },
          secret: { destroys: "changes the cluster's secrets" },
          "rolebinding, clusterrolebinding": { destroys: "gives an account rights in the cluster" },
        },
      },
      "apply, delete, replace, patch, scale, edit, label, annotate, set, expose, autoscale": kubeChange,
      "exec, debug": kubeStart,
      run: {
        ...kubeStart,
        values: `${kubeStart.values}, -o --output`,
        options: { "--dry-run": "text?" },
        when: { ...kubeStart.when, "--dry-run=client !-o=*file*": { does: "service-read" } },
      },
      "cordon, uncordon, taint, cp, attach, port-forward, proxy, alpha": {},
      diff: {
        does: "service-read",
        flags: "-R --recursive, --server-side",
        options: { "-f --filename": "read-tree" },
        when: { "-f=*:*": { does: "service-change" } },
      },
      drain: { destroys: "evicts every pod from the node, with its local data" },
      certificate: { commands: { approve: { destroys: "gives an account access to the cluster" } } },
      plugin: { commands: { list: "service-read" } },
      "completion, options": { does: "nothing", operands: "text" },
      kustomize: "run",
    },
  },
  {
    program: "helm",
    helps: "--help, -h",
    summary: "install, inspect and render Kubernetes charts",
    does: "service-change",
    values: "-n --namespace, --kube-context",
    options: {
      "--kubeconfig, --kube-apiserver, --kube-token, --kube-as-user, --kube-as-group, --kube-ca-file": "code",
      "--registry-config, --repository-config, --repository-cache, --content-cache, --post-renderer": "code",
    },
    commands: {
      help: printsText,
      "list ls, history hist, search, version": helmRead,
      status: {
        does: "service-read",
        flags: "--show-resources",
        values: "--revision",
        options: { "-o --output, --debug": "secret" },
      },
      get: { does: "secret", commands: { metadata: helmRead } },
      "env, completion": { does: "service-read" },
      verify: "run",
      push: { destroys: "publishes a chart" },
      "template, lint, package, create, show inspect, dependency dep, pull fetch": "run",
      "repo, plugin": { commands: { "list ls": helmRead } },
      "uninstall un delete del": {
        ...helmChange,
        when: {
          "!--dry-run=": { destroys: "deletes the release and all that it made in the cluster" },
          "--dry-run=": { does: "service-read" },
        },
      },
      "install, upgrade, rollback": {
        ...helmChange,
        when: { "--force, --force-replace": { destroys: "deletes resources to make them anew" } },
      },
    },
  },
  {
    program: "kind, minikube, k3d, colima, limactl, multipass, orb",
    summary: "start and stop local clusters and virtual machines",
    does: "service-change",
    groups: "cluster, node, registry, profile, addons",
    commands: {
      "list ls, version, status, ip": "service-read",
      get: { commands: { "clusters, nodes": "service-read" } },
      "delete rm, purge": { destroys: "deletes the cluster or machine, with all its data" },
    },
  },
  {
    program: "flux",
    helps: "--help, -h",
    summary: "inspect and change what Flux keeps in a Kubernetes cluster",
    does: "service-change",
    why: "changes a cluster",
    flags: "-A --all-namespaces, --verbose, --with-source",
    values: "-n --namespace, --context, --cluster, --user, --timeout",
    options: { [REDIRECTS]: "code" },
    commands: {
      help: printsText,
      "get, logs, events, stats, tree, check, version": fluxRead,
      trace: { ...fluxRead, when: { "*secret*": { does: "service-change" } } },
      export: { does: "service-read", flags: "--all", options: { "--with-credentials": "secret" } },
      completion: { does: "nothing", operands: "text" },
      "reconcile, suspend, resume": {},
      // With `--export` it only prints the manifest.
      "create, install": {
        flags: "--export, --prune",
        values: "--url, --branch, --tag, --interval, --source, --path, --chart, --target-namespace, --secret-ref",
        when: { "--export=": { does: "service-read" } },
        commands: { secret: { destroys: "changes the cluster's secrets" } },
      },
      build: { flags: "--dry-run", when: { "--dry-run=": { does: "run" } } },
      diff: {},
      "delete, uninstall": { destroys: "deletes it from the cluster, with what it manages" },
      push: { destroys: "publishes an artifact" },
      bootstrap: { destroys: "gives the cluster a key to a repository" },
    },
  },
  { program: "sail, ddev, lando", summary: "run a project's commands in its containers", does: "run" },
  { program: "kustomize", summary: "render Kubernetes manifests", does: "run" },
  {
    program:
      "argocd, istioctl, eksctl, helmfile, skaffold, tilt, k9s, kubectx, kubens, nomad, consul, skopeo, crane, buildah, act, vagrant",
    about: "",
    summary: "deploy to or manage clusters and registries",
    does: "service-change",
    when: { "delete, destroy, uninstall, purge": { destroys: "deletes what it manages, with its data" } },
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
  "docker compose down -v": "destructive service-change",
  "docker compose down --remove-orphans": "service-change",
  "docker run --restart no --privileged alpine": "destructive service-change",
  "docker run --new-option x --pid=host alpine": "destructive service-change",
  "docker run --security-opt no-new-privileges alpine ls --privileged": "service-change",
  "docker volume prune -f": "destructive service-change",
  "docker buildx build --push .": "destructive service-change",
  "docker stack services shop": "service-read",
  "kubectl delete pod web-1": "service-change",
  "kubectl delete pod/a pvc/b": "destructive service-change",
  "kubectl delete pods --all": "destructive service-change",
  "kubectl delete ns shop": "destructive service-change",
  "kubectl delete ns shop --dry-run=client": "service-read",
  "kubectl delete ns shop --dry-run=none": "destructive service-change",
  "kubectl patch secret a -p x": "destructive service-change",
  "kubectl create deployment a --image=b --dry-run=client -o yaml": "service-read",
  "kubectl apply -f a.yaml --dry-run=client": "service-read; read a.yaml",
  "kubectl apply -f a.yaml --dry-run=server -o yaml": "service-change",
  "kubectl apply -f . --prune": "destructive service-change",
  "helm uninstall app": "destructive service-change",
  "flux get kustomizations -A": "service-read",
  "flux export source git a --with-credentials": "service-read; secret",
  "kind delete cluster": "destructive service-change",
  "sail up": "run",
  "kustomize build .": "run",
  "argocd app sync x": "service-change",
};
