import type { Destruction } from "../../model/effect.js";
import { commandMark, operandMark, optionMark, possibly } from "../destruction.js";
import type { Intent } from "../intent.js";
import { hasOption, type Invocation, optionsNamed, valuesOf } from "../invocation.js";
import type { Addition } from "./addition.js";

export const CONTROLS_MACHINE = "gives the container control of this machine";

/** Options that weaken a container's isolation, each with the values that do. */
const PRIVILEGES: Readonly<Record<string, RegExp>> = {
  "--privileged": /^(?!false$)/,
  "--use-api-socket": /^/,
  "--cap-add": /^(?!(?:cap_)?(?:net_bind_service|ipc_lock|sys_nice|chown|setuid|setgid)$)/i,
  "--device": /^/,
  "--device-cgroup-rule": /^/,
  "--volumes-from": /^/,
  "--security-opt": /^(?!no-new-privileges)/,
  "--pid": /host/,
  "--ipc": /host/,
  "--uts": /host/,
  "--userns": /host/,
  "--cgroupns": /host/,
};

export const isPrivilege = (option: string, value: string): boolean => PRIVILEGES[option]?.test(value) ?? false;

/** `docker run` and its like. Whether a mount lies outside the workspace is for analysis to say. */
export function readContainer(call: Invocation): Addition {
  const destroys = optionsNamed(call, ...Object.keys(PRIVILEGES)).flatMap((option): Destruction[] => {
    if (option.value && option.value.kind !== "known") return [possibly(CONTROLS_MACHINE)];
    return isPrivilege(option.names[0] ?? "", option.value?.text ?? "")
      ? [{ loses: CONTROLS_MACHINE, marks: [optionMark(call, option)] }]
      : [];
  });
  // The value of an option that is not known would be taken for the image, and later options for its arguments.
  const mayHideOptions =
    call.options.some(({ unlisted, value }) => unlisted && !value) && call.operands[1]?.text.startsWith("-");
  return { destroys: mayHideOptions || call.hiddenOption ? [...destroys, possibly(CONTROLS_MACHINE)] : destroys };
}

/** A controller makes these again, or they only record what has happened. */
const REPLACEABLE = /^(?:po|pods?|jobs?|rs|replicasets?|ev|events?)(?:\.|$)/;
export const GRANTS_ACCESS = /^(?:secrets?|(?:cluster)?role(?:binding)?s?)(?:\.|$)/;
export const CHANGES_ACCESS = "changes the cluster's secrets, or who has rights in it";

/** The kinds of resource that operands name, as in `pod,svc a b` or `pod/a svc/b`, each with its operand's index. */
export function kindsOf({ operands, subcommand }: Invocation): { kind: string; index: number }[] {
  const first = subcommand[0] === "set" ? 1 : 0;
  const isPaired = operands[first]?.text.includes("/");
  return operands.flatMap(({ text }, index) =>
    index === first || (isPaired && index > first && /^[^=]+\//.test(text))
      ? (text.toLowerCase().split("/", 1)[0] ?? "").split(",").map((kind) => ({ kind, index }))
      : [],
  );
}

function lossesInCluster(call: Invocation): Destruction[] {
  const named = (loses: string, ...options: string[]): Destruction[] =>
    optionsNamed(call, ...options).map((option) => ({ loses, marks: [optionMark(call, option)] }));
  const kinds = kindsOf(call);
  const ofKinds = (isGrave: (kind: string) => boolean, loses: string): Destruction[] =>
    kinds
      .filter(({ kind }) => isGrave(kind))
      .map(({ kind, index }) => ({ loses, marks: [commandMark(call), operandMark(call, index, kind)] }));
  if (call.subcommand[0] !== "delete") {
    return [
      ...named("deletes the resources that the files do not list", "--prune"),
      ...named("deletes resources to make them anew", "--force"),
      ...ofKinds((kind) => GRANTS_ACCESS.test(kind), CHANGES_ACCESS),
    ];
  }
  const what = call.operands.map(({ text }) => text).join(" ");
  return [
    ...ofKinds((kind) => !REPLACEABLE.test(kind), `deletes ${what}, with all that it holds`),
    ...named(`deletes all ${what || "resources"}`, "--all", "--all-namespaces"),
    ...named("deletes every resource that the files list", "--filename", "--kustomize"),
    ...(call.hiddenOption ? [possibly("deletes any resource")] : []),
  ];
}

/** A dry run stores nothing, but what it prints of a stored secret, or fetches, is not a plain read. */
function readDryRun(call: Invocation): Addition | undefined {
  const files = valuesOf(call, "--filename", "--patch-file");
  const showsStored =
    hasOption(call, "--output") &&
    (call.subcommand[0] !== "create" || valuesOf(call, "--output").some(({ text }) => /file/.test(text)));
  const isUnseen = hasOption(call, "--kustomize", "--recursive") || files.some(({ text }) => /[:,]/.test(text));
  if (showsStored || isUnseen || call.subcommand.includes("token")) return undefined;
  const reads = files.flatMap((path): Intent[] =>
    path.text === "-" ? [] : [{ kind: "read", path, recursive: !/\.(?:ya?ml|json)$/.test(path.text) }],
  );
  return { behaviour: { does: ["service-read"], why: undefined }, intents: reads };
}

/** The subcommands of kubectl that change resources. */
export function readKubernetes(call: Invocation): Addition {
  const modes = optionsNamed(call, "--dry-run").map(({ value }) => value?.text ?? "client");
  const isDry = modes.length > 0 && modes.every((mode) => /^(?:client|server|true)$/.test(mode));
  if (!isDry || call.doubts.length > 0 || call.hiddenOption) return { destroys: lossesInCluster(call) };
  return readDryRun(call) ?? {};
}
