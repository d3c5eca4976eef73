// What a command's own process and the helper say to each other.
import { readlinkSync } from "node:fs";
import type { Unsaved } from "../../analysis/files/unsavable.js";
import type { Environment, Site } from "../../model/site.js";
import type { Withheld } from "../../model/withheld.js";
import { nameFor } from "../../platform/files.js";
import { BUILD } from "../../platform/install.js";
import type { PointOrder } from "../../undo/due.js";
import type { Point } from "../../undo/store/points.js";
import type { Order } from "../order.js";
import type { ContainedServer } from "../started.js";

/** How a command's own process starts the sandbox that the helper has laid out. */
export interface Entrance {
  /** It ends with bubblewrap and its options. */
  readonly command: readonly string[];
  /** What those options read, by descriptor. */
  readonly files: Readonly<Record<number, string>>;
  /** Bash to run inside, before the script. */
  readonly setUp: string;
}

/** What may be asked of a helper on a connection of its own. Each is answered with the servers that it concerned. */
export type Query =
  | { readonly kind: "list" }
  /** SIGTERM, then SIGKILL once `graceMs` have passed. */
  | { readonly kind: "stop"; readonly id: string; readonly graceMs: number };

export type Request =
  | Query
  /** Takes an undo point, which `close` ends. */
  | { readonly kind: "point"; readonly order: PointOrder; readonly site: Site; readonly env: Environment }
  | { readonly kind: "close" }
  /** Does ahead what such an order would wait for in a new helper. Nothing runs. */
  | { readonly kind: "get-ready"; readonly order: Order; readonly needsPoints: boolean }
  | { readonly kind: "prepare"; readonly order: Order; readonly env: Environment }
  /** `pid` is the sandbox's first process. */
  | { readonly kind: "started"; readonly pid: number }
  | { readonly kind: "ended"; readonly exitCode: number; readonly output: string };

export type Reply =
  | { readonly kind: "opened"; readonly point?: Point; readonly unsaved: readonly Unsaved[] }
  | { readonly kind: "closed"; readonly point?: Point }
  | { readonly kind: "getting-ready" }
  | { readonly kind: "prepared"; readonly id: string; readonly entrance: Entrance }
  /** The script may start. */
  | { readonly kind: "checked" }
  | { readonly kind: "finished"; readonly notes: readonly string[]; readonly withheld: readonly Withheld[] }
  | { readonly kind: "servers"; readonly servers: readonly ContainedServer[] }
  | { readonly kind: "failed"; readonly message: string };

export const helpersIn = (stateDir: string): string => `${stateDir}/sandbox/helpers`;

/** One helper serves a repository, for those who share its view of the machine. */
export function helperDirectory({ site, repositoryName }: Pick<Order, "site" | "repositoryName">): string {
  const view = ["mnt", "net", "pid"].map((name) => readlinkSync(`/proc/self/ns/${name}`).replace(/\D/g, ""));
  return `${helpersIn(site.stateDir)}/${[repositoryName ?? nameFor(site.repository), BUILD, ...view].join("-")}`;
}
