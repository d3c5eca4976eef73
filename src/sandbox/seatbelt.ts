// The macOS back end. Seatbelt filters by path, so it needs no helper, and it stops a protected file from being created.
import { once } from "node:events";
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { basename } from "node:path";
import type { MacOSSandboxParams } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { shellQuote } from "../model/text.js";
import { systemProgram } from "../platform/programs.js";
import { basesOf, splitPattern } from "../policy/match-path.js";
import { PROTECTED_NAMES, STARTUP_NAMES } from "../policy/protected.js";
import type { Launch, Running } from "./backend.js";
import { withDirectoryReport } from "./child.js";
import { containedEnvironment } from "./environment.js";
import { type Grounds, groundsOf } from "./grounds.js";
import { Layout } from "./layout/layout.js";
import { type Mounts, mountAbove, showsDisk } from "./layout/mounts.js";
import { guardedInHome } from "./layout/places.js";
import { Surveyor } from "./layout/survey.js";
import { FilteringProxy } from "./network/proxy.js";
import { trustDirectory } from "./network/trust.js";
import type { Order } from "./order.js";
import { KeptBack } from "./secrets/kept-back.js";
import { startUnconfined } from "./unconfined.js";
import { Witness } from "./witness/witness.js";

export type SeatbeltProfile = Pick<
  MacOSSandboxParams,
  "readConfig" | "writeConfig" | "needsNetworkRestriction" | "allowLocalBinding" | "allowPty"
>;

/** All that `git add` and `git status` leave alone in a git directory. */
const HISTORY = ["HEAD", "logs", "modules", "objects/pack", "packed-refs", "refs", "shallow"];
const DEVICES = ["/dev/null", "/dev/stderr", "/dev/stdout", "/dev/tty", "/dev/fd"];

/** The variable that makes a tool read the harmless copy of a hidden settings file. */
const SETTING_VARIABLES: Readonly<Record<string, string>> = {
  ".gitconfig": "GIT_CONFIG_GLOBAL",
  ".npmrc": "NPM_CONFIG_USERCONFIG",
  "pip.conf": "PIP_CONFIG_FILE",
};

/** The runtime reads these as wildcards and has no escape for them, so each stands for any one character. */
const asPattern = (path: string): string => path.replace(/[*[\]]/g, "?");

/** Names that may not be created, as patterns. */
function uncreatable(order: Order, { profile }: Grounds): string[] {
  const { site, policy } = order;
  const isApproved = (name: string): boolean =>
    profile.granted.some(({ kind, path }) => kind === "write" && `${path}/`.includes(`/${name}/`));
  const names = [...PROTECTED_NAMES, ...STARTUP_NAMES].filter((name) => !isApproved(name));
  const rules = [...policy.deny, ...policy.ask].filter(({ action, except }) => action === "write_file" && !except);
  return [
    ...site.workspaces.flatMap((workspace) => names.map((name) => `${asPattern(workspace)}/**/${name}`)),
    ...guardedInHome(order)
      .filter((path) => !profile.mayCreate(path))
      .map(asPattern),
    ...rules.flatMap((rule) =>
      basesOf(site, rule).map((base) => `${asPattern(base)}/${splitPattern(rule.pattern).glob}`.replace(/\/$/, "")),
    ),
  ];
}

/** What is handed to the sandbox runtime. `scratch` is the run's own temp. */
export function seatbeltProfile(order: Order, grounds: Grounds, mounts: Mounts, scratch: string): SeatbeltProfile {
  const { profile, network } = grounds;
  const pathsWhere = (test: (access: string, above: string) => boolean): string[] =>
    [...mounts.keys()].filter((path) => test(accessAt(path), accessAt(mountAbove(mounts, path) ?? "")));
  function accessAt(path: string): string {
    const mount = mounts.get(path);
    return showsDisk(mount) ? (mount.isWritable ? "write" : "read") : "hidden";
  }
  const { gitDir } = profile.toolbox;
  const stagesOnly =
    gitDir !== undefined && !profile.writesHistory(gitDir) && profile.accessTo(order.site.root) === "write";
  const shielded = pathsWhere((access, above) => access !== "write" && above === "write").filter(
    (path) => !stagesOnly || path !== gitDir,
  );
  return {
    readConfig: {
      denyOnly: ["/", ...pathsWhere((access, above) => access === "hidden" && above !== "hidden").map(asPattern)],
      allowWithinDeny: [
        ...pathsWhere((access) => access !== "hidden").map(asPattern),
        "/dev",
        "/etc",
        "/tmp",
        "/var",
        scratch,
      ],
    },
    writeConfig: {
      allowOnly: [
        ...pathsWhere((access) => access === "write").map(asPattern),
        ...(stagesOnly ? [asPattern(gitDir)] : []),
        ...DEVICES,
        scratch,
      ],
      denyWithinAllow: [
        ...shielded.map(asPattern),
        ...(stagesOnly ? [...HISTORY, "config", "hooks"].map((name) => `${asPattern(gitDir)}/${name}`) : []),
        ...uncreatable(order, grounds),
      ],
    },
    needsNetworkRestriction: true,
    allowLocalBinding: network.sharesServers,
    allowPty: true,
  };
}

function settingVariables({ copied }: Grounds, scratch: string): Record<string, string> {
  const entries = copied.flatMap(({ path, harmless }) => {
    const variable = SETTING_VARIABLES[basename(path)];
    if (variable === undefined) return [];
    writeFileSync(`${scratch}/${variable}`, harmless);
    return [[variable, `${scratch}/${variable}`]];
  });
  return Object.fromEntries(entries);
}

export async function startInSeatbelt(order: Order, launch: Launch): Promise<Running> {
  const { wrapCommandWithSandboxMacOS } = await import(
    "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js"
  );
  const grounds = groundsOf(order, launch.env);
  const { site, policy } = order;
  const mounts = new Layout(order, grounds.profile, new Surveyor(policy, site)).mounts(new Map());
  const witness = new Witness(order, grounds.profile);
  const scratch = realpathSync(mkdtempSync("/tmp/sallyport-"));
  // Seatbelt cannot show one file in place of another, so env files stay hidden and only variables get stand-ins.
  const keptBack = new KeptBack(order, grounds, launch.env, scratch);
  keptBack.noteForMasking(mounts.keys());
  const proxy = new FilteringProxy({
    profile: grounds.network,
    env: order.env,
    stateDir: site.stateDir,
    authorityFiles: grounds.authorityFiles,
    keptBack: () => [keptBack],
    isOwnServer: () => false,
    onRefusal(needed) {
      witness.refused(needed);
      return false;
    },
  });
  const server = createServer((socket) => proxy.accept(socket.unref()))
    .listen(0, "127.0.0.1")
    .unref();
  await once(server, "listening");
  const httpProxyPort = grounds.network.isClosed ? undefined : (server.address() as AddressInfo).port;
  const network =
    httpProxyPort === undefined ? undefined : { proxyPort: httpProxyPort, trustDirectory: `${scratch}/trust` };
  if (network)
    cpSync(await trustDirectory(site.stateDir, grounds.authorityFiles), network.trustDirectory, { recursive: true });
  const variables = containedEnvironment(keptBack.env, grounds, network);
  const temp = grounds.profile.hasOwnTemp ? scratch : (variables.TMPDIR ?? "/tmp");
  // The runtime sets variables of its own, so those that matter are set again inside.
  const own = { ...settingVariables(grounds, scratch), TMPDIR: temp };
  const exports = Object.entries(own).map(([name, value]) => `export ${name}=${shellQuote(value)}; `);
  const script = wrapCommandWithSandboxMacOS({
    ...seatbeltProfile(order, grounds, mounts, scratch),
    command: exports.join("") + (launch.followsDirectory ? withDirectoryReport(order.script) : order.script),
    binShell: systemProgram("bash", order.env),
    httpProxyPort,
  });
  // `env` is looked for on the user's PATH, which the workspace may be on.
  const running = await startUnconfined({ ...order, script: `exec /usr/bin/${script}` }, { ...launch, env: variables });
  const ending = running.ending.then((end) => {
    for (const each of keptBack.report("at the end")) witness.add(each);
    const output = launch.streams?.lastErrors ?? "";
    return {
      ...end,
      withheld: witness.report({ exitCode: end.exitCode, output, variables: keptBack.unsentVariables }),
    };
  });
  return {
    signal: running.signal,
    ending: ending.finally(() => {
      server.close();
      proxy.close();
      rmSync(scratch, { recursive: true, force: true });
    }),
  };
}
