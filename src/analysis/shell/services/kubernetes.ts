// Which context and namespace a command of kubectl, helm or flux changes.
import { listAt, textAt, valueAt } from "../../../model/data.js";
import type { Destruction } from "../../../model/effect.js";
import type { Word } from "../../../model/word.js";
import { hasOption, type Invocation, valuesOf } from "../../../programs/invocation.js";
import { CHANGES_ACCESS, GRANTS_ACCESS, kindsOf } from "../../../programs/readers/containers.js";
import { documentsOf, isRedirected, optionText, type Resolver, type Surroundings, UNKNOWN } from "./surroundings.js";

const WHOLE_CLUSTER = "whole-cluster";
const UNSEEN = "unseen-manifests";
const MAX_MANIFESTS = 100;
const CLUSTER_KINDS =
  /^(?:ns|no|pv|sc|crds?|(?:namespace|node|persistentvolume|storageclass|priorityclass|ingressclass|apiservice|customresourcedefinition|cluster\w+|\w+webhookconfiguration)(?:e?s)?)(?:\.|$)/;
/** These change this machine's own files, or no one namespace. */
const NOT_IN_NAMESPACE =
  /^(?:config|repo|registry|plugin|push|cp|proxy|certificate|drain|cordon|uncordon|taint|auth|login)$/;
const SWITCHES_CONTEXT =
  /^(?:kubectl config (?:use|set|unset|rename)|kubectx|kubens|oc (?:login|project)|kind create|k3d |minikube start|eksctl )|get-credentials|update-kubeconfig|kubeconfig save/;

/** The context and its namespace, from the first of the user's files that sets each. */
function placeOf(call: Invocation, here: Surroundings): { context: string; namespace: string } | undefined {
  const list = here.variable("KUBECONFIG") ?? `${here.step.trace.context.site.home}/.kube/config`;
  const given = optionText(call, "--context", "--kube-context") ?? here.variable("HELM_KUBECONTEXT");
  const named = optionText(call, "--namespace") ?? here.variable("HELM_NAMESPACE");
  if (list === UNKNOWN || given === UNKNOWN || named === UNKNOWN) return undefined;
  if (given !== undefined && named !== undefined) return { context: given, namespace: named };
  const files = list.split(":").map((path) => documentsOf(here.content(path)));
  if (files.includes(undefined) || here.follows(SWITCHES_CONTEXT)) return undefined;
  const settings = files.flat();
  const context = given ?? settings.map((file) => textAt(file, "current-context")).find(Boolean) ?? "no-context";
  const entry = settings.flatMap((file) => listAt(file, "contexts")).find((each) => valueAt(each, "name") === context);
  const usual = call.program.program === "flux" ? "flux-system" : textAt(entry, "context", "namespace");
  return { context, namespace: named ?? usual ?? "default" };
}

/** The resources in a file, or in a directory's files. Undefined where they cannot all be read. */
function resourcesIn(word: Word, here: Surroundings): unknown[] | undefined {
  if (/[:,]/.test(word.text)) return undefined;
  const { disk } = here.step.trace;
  const path = word.text === "-" ? undefined : here.pathOf(word);
  const names = path !== undefined && disk.kindOf(path) === "directory" ? disk.entries(path) : undefined;
  if (names && names.length > MAX_MANIFESTS) return undefined;
  const texts = names?.filter((name) => /\.(?:ya?ml|json)$/.test(name)).map((name) => here.content(`${path}/${name}`));
  const files = (texts ?? [here.file(word)]).map(documentsOf);
  if (files.includes(undefined)) return undefined;
  return files.flat().flatMap((resource) => (valueAt(resource, "items") ? listAt(resource, "items") : [resource]));
}

export const resolveKubernetes: Resolver = (call, here) => {
  const verb = call.subcommand[0] ?? call.operands[0]?.text ?? "";
  if (NOT_IN_NAMESPACE.test(verb)) return undefined;
  const place = isRedirected(call) || hasOption(call, "--cluster", "--user") ? undefined : placeOf(call, here);
  const files = valuesOf(call, "--filename").map((word) => resourcesIn(word, here));
  const resources = files.flat();
  const listed = resources.map((resource) => textAt(resource, "kind")?.toLowerCase() ?? "");
  const destroys: Destruction[] = listed.some((kind) => GRANTS_ACCESS.test(kind))
    ? [{ loses: CHANGES_ACCESS, marks: [] }]
    : [];
  // Any other first word may be a plugin, which can do anything.
  if (!place || (call.subcommand.length === 0 && !/^(?:port-forward|attach|test)$/.test(verb)))
    return { changes: [{}], destroys };

  const kinds = [...listed, ...(call.spec.reader === "kubernetes" ? kindsOf(call).map(({ kind }) => kind) : [])];
  const isWide = hasOption(call, "--all-namespaces") || kinds.some((kind) => CLUSTER_KINDS.test(kind));
  const isUnseen = files.includes(undefined) || hasOption(call, "--kustomize", "--recursive");
  const own = resources.map((resource) => textAt(resource, "metadata", "namespace") ?? place.namespace);
  const isOnlyWide = !isUnseen && kinds.length > 0 && kinds.every((kind) => CLUSTER_KINDS.test(kind));
  const namespaces = isOnlyWide ? [] : [...new Set(own.length > 0 ? own : [place.namespace])];
  const cluster = place.context === "no-context" ? "the cluster" : `the cluster ${place.context}`;
  const what = [call.argv[0]?.text, ...call.subcommand].join(" ");
  return {
    changes: [
      ...namespaces.map((namespace) => ({
        name: [place.context, "namespace", namespace],
        says: `Change the namespace ${namespace} of ${cluster} with ${what}`,
      })),
      ...(isWide ? [{ name: [place.context, WHOLE_CLUSTER], says: `Change all of ${cluster} with ${what}` }] : []),
      ...(isUnseen ? [{ name: [place.context, UNSEEN], says: "Apply manifests that cannot be read beforehand" }] : []),
    ],
    destroys,
  };
};
