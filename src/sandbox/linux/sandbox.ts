import { mkdirSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname } from "node:path";
import { resolveExisting } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { encode } from "../../platform/bytes.js";
import { identityAt, innermost } from "../../platform/files.js";
import { pointClientsAtProxy } from "../clients/clients.js";
import { containedEnvironment } from "../environment.js";
import type { Grounds } from "../grounds.js";
import { Layout } from "../layout/layout.js";
import { hiddenIn, type Mounts, mountAbove, showsDisk } from "../layout/mounts.js";
import { addOpenings } from "../layout/openings.js";
import { absentTargets } from "../layout/places.js";
import type { Surveyor } from "../layout/survey.js";
import type { Order } from "../order.js";
import { KeptBack } from "../secrets/kept-back.js";
import type { Release } from "../tidy/holds.js";
import { withoutOwnSockets } from "../tidy/own-sockets.js";
import { holdProtectedNames, isPlaceholder, makeWritable } from "../tidy/placeholders.js";
import { type Traces, tidyAfterKilled } from "../tidy/tidy.js";
import type { Witness } from "../witness/witness.js";
import { entranceTo } from "./entrance.js";
import { viewRepositories } from "./git-view.js";
import { mountArguments } from "./mounts/arguments.js";
import { layerCaches } from "./mounts/caches.js";
import { Home } from "./mounts/home.js";
import { Masks } from "./mounts/masks.js";
import { replaceByStandIns, showCopies, showTrust } from "./mounts/secret-mounts.js";
import { addDirectory, addSettings, blockSockets, emptyHiddenFiles, isPlainSearch } from "./mounts/stand-ins.js";
import type { Namespace } from "./namespace.js";
import type { Entrance } from "./protocol.js";
import { socketPathsOf } from "./socket-tables.js";

const LATER_MS = 50;

export interface SandboxRequest {
  readonly order: Order;
  readonly env: Environment;
  readonly grounds: Grounds;
  readonly namespace: Namespace;
  /** Every live namespace of the repository. Their Unix sockets are contained code's own. */
  readonly neighbours: readonly Namespace[];
  readonly surveyor: Surveyor;
  readonly witness: Witness;
  /** A directory of this sandbox's own, not yet made. */
  readonly scratch: string;
}

export interface Sandbox extends Traces {
  readonly argumentsFile: string;
  readonly entrance: Entrance;
  readonly mounts: Mounts;
  readonly keptBack: KeptBack;
  readonly masks: Masks;
  readonly home: Home;
}

function foreignSockets({ neighbours, env, order }: SandboxRequest, layout: Layout): string[] {
  const contained = new Set(neighbours.flatMap(({ pid }) => [...socketPathsOf(pid)]));
  const named = [env.SSH_AUTH_SOCK, env.DOCKER_HOST?.replace(/^unix:\/\//, "")].flatMap((path) =>
    path?.startsWith("/") ? path : [],
  );
  return [
    ...socketPathsOf("self"),
    ...named,
    ...withoutOwnSockets(order.site, [...layout.sockets]).filter((path) => !contained.has(path)),
  ];
}

/** A mount lapses when its file is removed or replaced from outside, and the path is then as open as its directory. */
function writeTest(mounts: Mounts, workspaces: readonly string[]): (path: string) => boolean {
  const watched = [...mounts.keys()].filter((path) => innermost(workspaces, path));
  const identities = new Map(watched.map((path) => [path, identityAt(path)]));
  function couldWrite(path: string): boolean {
    const base = mounts.has(path) ? path : mountAbove(mounts, path);
    if (base === undefined) return false;
    if (identities.has(base) && identities.get(base) !== identityAt(base)) return couldWrite(dirname(base));
    const mount = mounts.get(base);
    return showsDisk(mount) && mount.isWritable;
  }
  return couldWrite;
}

/** Lays a sandbox out and writes bubblewrap's options. What it changes on disk is undone by what it adds to `releases`. */
export async function buildSandbox(request: SandboxRequest, releases: Release[]): Promise<Sandbox> {
  const { order, grounds, namespace, scratch } = request;
  const { site } = order;
  const { profile } = grounds;
  mkdirSync(scratch, { recursive: true });
  // The command need not wait for this. What is left goes when the helper ends.
  releases.push(
    () => void setTimeout(() => rm(scratch, { recursive: true, force: true }).catch(() => undefined), LATER_MS),
  );
  await tidyAfterKilled(site);
  const tops = [site.root, innermost(site.workspaces, order.cwd) ?? site.root].filter((root) =>
    site.workspaces.includes(root),
  );
  const held = holdProtectedNames(profile, [...new Set(tops)]);
  releases.push(...held.releases, ...makeWritable(profile, absentTargets(order, profile)));

  await request.surveyor.catchUp();
  const layout = new Layout(order, profile, request.surveyor);
  for (const path of held.paths) layout.limit(path, "read");
  for (const path of held.paths.filter(isPlaceholder)) layout.baseline.known.delete(path);
  const mounts = layout.mounts(
    new Map([
      ["/dev", { kind: "dev" }],
      ["/proc", { kind: "proc" }],
    ]),
  );
  blockSockets(foreignSockets(request, layout), mounts);
  addOpenings(order, mounts);
  await layerCaches(order, profile, namespace.space, mounts);
  const home = new Home(order, profile, mounts);
  const hidden = hiddenIn(mounts, site.workspaces);
  const keptBack = new KeptBack(order, grounds, request.env, `${scratch}/stand-ins`);
  if (isPlainSearch(order)) emptyHiddenFiles(mounts, scratch);
  else replaceByStandIns(keptBack, mounts);
  showCopies(keptBack, layout.baseline.known, mounts);
  addSettings(grounds, mounts, scratch);
  const cwd = resolveExisting(order.cwd);
  addDirectory(cwd, mounts);

  const repositories = await viewRepositories({ order, env: request.env, profile, hidden, scratch }, mounts, releases);
  const masks = new Masks(mounts, scratch);
  releases.push(() => masks.close());

  await namespace.ready;
  const network = grounds.network.isClosed
    ? undefined
    : { proxyPort: namespace.proxyPort, ...(await showTrust(grounds, mounts)) };
  const variables = containedEnvironment({ ...keptBack.env, PWD: cwd }, grounds, network);
  const added = {
    ...request.witness.install(scratch, mounts, variables),
    ...(network &&
      pointClientsAtProxy(
        { port: network.proxyPort, javaTrustStore: network.javaTrustStore },
        variables,
        mounts,
        scratch,
      )),
  };
  releases.push(...home.makeMountPoints());
  const options = [
    ...mountArguments(mounts),
    ...["--chdir", cwd],
    ...Object.entries({ ...variables, ...added }).flatMap(([name, value]) => ["--setenv", name, value]),
  ];
  // A NUL would end one option and begin another.
  if (options.some((option) => option.includes("\0"))) throw new Error("a path or a variable holds a NUL character");
  const argumentsFile = `${scratch}/arguments`;
  writeFileSync(argumentsFile, encode(`${options.join("\0")}\0`), { mode: 0o600 });
  return {
    argumentsFile,
    entrance: entranceTo(order, namespace, argumentsFile),
    mounts,
    masks,
    home,
    baseline: layout.baseline,
    repositories,
    keptBack,
    couldWrite: writeTest(mounts, site.workspaces),
  };
}
