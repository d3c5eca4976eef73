import { shellQuote } from "../../model/text.js";
import { textAt } from "../../platform/files.js";
import type { Mounts } from "../layout/mounts.js";
import type { Subject } from "../probes.js";
import { capabilityOptions, ISOLATION } from "./isolation.js";
import { mountArguments } from "./mounts/arguments.js";

/** Starts a sandbox as a real run does: one process owns a network namespace, and a second joins it. */
export const bubblewrapSubject = (bash: string, bwrap: string, nsenter: string): Subject => ({
  bash,
  launcher({ mounts }) {
    const all: Mounts = new Map([["/dev", { kind: "dev" }], ["/proc", { kind: "proc" }], ...mounts]);
    const words = (...list: string[]): string => list.map(shellQuote).join(" ");
    // The owner stays until its reader leaves, since it prints more than a pipe holds.
    const owner = words(
      ...[bwrap, "--unshare-user", "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/"],
      ...[bash, "--norc", "-c", 'printf "%s\\n%200000s" $$ "" 2>&-'],
    );
    const sandbox = words(
      ...[bwrap, "--unshare-user", "--unshare-pid", ...ISOLATION, ...capabilityOptions("separate")],
      ...["--ro-bind", "/", "/", ...mountArguments(all)],
    );
    const join = `${words(nsenter)} -t "$owner" -U -n --preserve-credentials`;
    return `${owner} | { read -r owner && ${join} ${sandbox} "$@"; }`;
  },
});

const SWITCHES = [
  ["kernel.unprivileged_userns_clone", 1],
  ["user.max_user_namespaces", 15_000],
] as const;

/** What gives this machine unprivileged user namespaces. `read` gives a file's text. */
export function namespaceFix(bwrap: string, read: (path: string) => string | undefined = textAt): string {
  const setting = (name: string): string | undefined => read(`/proc/sys/${name.replace(".", "/")}`)?.trim();
  const fixes = SWITCHES.filter(([name]) => setting(name) === "0").map(
    ([name, value]) => `Put "${name} = ${value}" in /etc/sysctl.d/60-userns.conf, and run: sudo sysctl --system`,
  );
  const isRestricted = setting("kernel.apparmor_restrict_unprivileged_userns") === "1";
  if (read("/.dockerenv") !== undefined || read("/run/.containerenv") !== undefined) {
    const paths = read("/.dockerenv") === undefined ? "unmask=ALL" : "systempaths=unconfined";
    const options = ["seccomp=unconfined", "apparmor=unconfined", paths].map((each) => `--security-opt ${each}`);
    const host = isRestricted
      ? ", and on its host run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
      : "";
    fixes.unshift(`Start this container with ${options.join(" ")}${host}`);
  } else if (isRestricted) {
    const profile = `abi <abi/4.0>, profile sallyport-bwrap ${bwrap} flags=(unconfined) { userns, }`;
    const file = "/etc/apparmor.d/sallyport-bwrap";
    fixes.push(`AppArmor withholds them. Run: echo '${profile}' | sudo tee ${file} && sudo apparmor_parser -r ${file}`);
  }
  return (
    fixes.join(" ; and also: ") || "Another sandbox around the agent may withhold them: start the agent outside it."
  );
}
