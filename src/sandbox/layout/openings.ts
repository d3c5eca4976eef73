// The Unix sockets and devices that a rule or an approval opens. A folder that may be written opens none in it.
import { resolveExisting } from "../../analysis/site.js";
import { entryAt, namesIn } from "../../platform/files.js";
import { judge } from "../../policy/judge.js";
import { basesOf, coversPath, namesOpening, splitPattern } from "../../policy/match-path.js";
import type { Order } from "../order.js";
import type { Mounts } from "./mounts.js";

/** Every sandbox has these already, and its own terminals. */
const BASIC = /^\/dev\/(?:null|zero|full|u?random|tty|ptmx|console|pts\/.*)$/;

/** A GPU is of use only together with its driver's other devices. */
const COMPANIONS: readonly (readonly [named: RegExp, others: RegExp])[] = [
  [/^\/dev\/nvidia\d+$/, /^\/dev\/nvidia(?:ctl|-uvm|-uvm-tools|-modeset)$/],
  [/^\/dev\/nvidia(?:ctl|-uvm)$/, /^\/dev\/nvidia(?:\d+|ctl|-uvm|-uvm-tools|-modeset)$/],
  [/^\/dev\/kfd$/, /^\/dev\/dri\/renderD\d+$/],
];

const isDevice = (path: string): boolean => entryAt(path)?.isCharacterDevice() === true && !BASIC.test(path);

const allDevices = (): string[] =>
  namesIn("/dev")
    .flatMap((name) => [`/dev/${name}`, ...namesIn(`/dev/${name}`).map((inner) => `/dev/${name}/${inner}`)])
    .filter(isDevice);

function namedByRules({ policy, site }: Order): string[] {
  return policy.allow
    .filter((rule) => rule.action === "write_file" && namesOpening(site, rule))
    .flatMap((rule) =>
      splitPattern(rule.pattern).glob === ""
        ? basesOf(site, rule).map(resolveExisting)
        : allDevices().filter((path) => coversPath(site, rule, path, false)),
    );
}

const decisionOn = ({ policy, site }: Order, path: string): string =>
  judge(policy, site, { kind: "write", how: "write", path }, "own").decision;

/** They need not exist yet. */
export const namedForOpening = (order: Order): string[] => [
  ...order.findings.flatMap(({ effect }) => (effect.kind === "write" && effect.connects ? effect.path : [])),
  ...namedByRules(order).filter((path) => decisionOn(order, path) === "allow"),
];

export function addOpenings(order: Order, mounts: Mounts): void {
  const named = namedForOpening(order);
  for (const path of named.filter((each) => entryAt(each)?.isSocket()))
    mounts.set(path, { kind: "bind", isWritable: false });
  const devices = named.filter(isDevice);
  const wanted = COMPANIONS.filter(([gpu]) => devices.some((path) => gpu.test(path))).map(([, others]) => others);
  const companions = wanted.length > 0 ? allDevices().filter((path) => wanted.some((each) => each.test(path))) : [];
  for (const path of [...devices, ...companions.filter((each) => decisionOn(order, each) !== "deny")])
    mounts.set(path, { kind: "device" });
}
