import { realpathSync } from "node:fs";
import { join } from "node:path";
import { findCheckout } from "../analysis/site.js";
import { messageOf, SallyportError } from "../model/errors.js";
import { redact } from "../model/redact.js";
import { abridge } from "../model/text.js";
import { entryAt, innermost, textAt } from "../platform/files.js";
import { fromBytes } from "../platform/git.js";
import { isWithin } from "../platform/paths.js";
import { findSystemProgram } from "../platform/programs.js";
import type { Order } from "../sandbox/order.js";
import { addPoint, type Occasion, occasionOf } from "./points.js";
import { capture, completed } from "./snapshot.js";
import { openStore } from "./store.js";

const MAX_WORK_TREES = 16;
const MAX_COMMAND_LENGTH = 200;

export type UndoRequest = Pick<Order, "script" | "cwd" | "site" | "env" | "findings" | "undo">;

export interface OpenPoint {
  /** Notes that the command has ended, and returns any reasons why undo may fall short for it. */
  close(): Promise<string[]>;
}

/** The root, and wherever else in the workspace the command is known to work. */
function workTreesOf({ site, cwd, findings }: UndoRequest): string[] {
  const written = findings.flatMap(({ effect }) => (effect.kind === "write" ? [effect.path] : []));
  const workTrees = [...new Set([site.root, cwd, ...written])].flatMap((path) => {
    const workspace = innermost(site.workspaces, path);
    if (workspace === undefined) return [];
    const root = findCheckout(path)?.root;
    return root !== undefined && isWithin(root, workspace) ? root : workspace;
  });
  return [...new Set(workTrees)].filter((path) => entryAt(path)?.isDirectory());
}

function submodulesOf(workTree: string): string[] {
  const listed = textAt(`${workTree}/.gitmodules`)?.matchAll(/^\s*path\s*=\s*(.+?)\s*$/gm) ?? [];
  return [...listed].flatMap(([, path]) => path ?? []);
}

async function takePoints(order: UndoRequest, occasion: Occasion): Promise<OpenPoint> {
  const workTrees = new Set<string>();
  const points: Promise<() => void>[] = [];
  let overflow = 0;
  async function take(workTree: string): Promise<void> {
    if (workTrees.has(workTree) || workTrees.size >= MAX_WORK_TREES) return;
    workTrees.add(workTree);
    const store = await openStore(workTree, order.site, order.env);
    const snapshot = await capture(store);
    const point = completed(snapshot).then((whole) => addPoint(store, occasion, whole));
    point.catch(() => undefined);
    points.push(point);
    overflow += snapshot.overflow;
    const inner = [...snapshot.nested.map(fromBytes), ...submodulesOf(workTree)].map((path) => join(workTree, path));
    const isOwn = (path: string): boolean =>
      isWithin(path, workTree) && entryAt(`${path}/.git`) !== undefined && realpathSync.native(path) === path;
    await Promise.all(inner.filter((path) => isOwn(path) && !order.site.checkouts.includes(path)).map(take));
  }
  await Promise.all(workTreesOf(order).map(take));
  // Before code that is merely unseen, the points are finished while it runs.
  if (order.undo === "required") await Promise.all(points);
  const results = Promise.allSettled(points);
  return {
    async close() {
      const warnings =
        overflow > 0 ? [`${overflow} changed files did not fit in the undo point. Have git ignore any output.`] : [];
      for (const result of await results) {
        if (result.status === "fulfilled") result.value();
        else warnings.push(noPoint(result.reason));
      }
      return warnings;
    },
  };
}

const noPoint = (why: unknown): string => `there is no undo point: ${messageOf(why)}`;

const without = (...warnings: string[]): OpenPoint => ({ close: async () => warnings });

/** Takes the undo point that is due before an order. Where the order is known to destroy work, a failure stops it. */
export async function pointBefore(order: UndoRequest): Promise<OpenPoint> {
  if (order.undo === "none") return without();
  if (findSystemProgram("git", order.env) === undefined) return without(noPoint("git is not installed."));
  const command = abridge(redact(order.script.slice(0, 20 * MAX_COMMAND_LENGTH)), MAX_COMMAND_LENGTH);
  try {
    return await takePoints(order, occasionOf(command));
  } catch (error) {
    if (order.undo === "precaution") return without(noPoint(error));
    const message = `The command did not run, since its undo point could not be taken: ${messageOf(error)}`;
    throw new SallyportError("sandbox-failed", message, { cause: error });
  }
}
