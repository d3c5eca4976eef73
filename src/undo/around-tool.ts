// Points for calls that a host carries out itself: taken before the call, and closed by the event after it.
import { mkdirSync, rmSync } from "node:fs";
import type { ToolCall } from "../model/call.js";
import type { Clearance } from "../model/clearance.js";
import { asObject } from "../model/json.js";
import type { Environment, Site } from "../model/site.js";
import { entryAt, nameFor, namesIn, replaceFile, textAt } from "../platform/files.js";
import { pointOrderOf } from "./due.js";
import type { Point } from "./store/points.js";

/** A call that a person refuses at the host's prompt has no event after it. */
const OPEN_FOR_MS = 24 * 60 * 60_000;

interface Open {
  readonly site: Site;
  readonly point: Point;
  readonly ownMs: number;
}

const openDirOf = (stateDir: string): string => `${stateDir}/undo/open`;

/** What the events before and after a call have in common, where the host gives a call no id. */
export const pointKeyOf = (session: string, { id, call }: { readonly id?: string; readonly call: ToolCall }): string =>
  JSON.stringify([session, id ?? [call.tool, asObject(call.input).command ?? asObject(call.input).file_path]]);

/** Takes the point that is due, if any, and returns the function that closes it. Throws where the call must not run. */
export async function takePoint(clearance: Clearance, key?: string): Promise<() => Promise<unknown>> {
  const order = pointOrderOf(clearance);
  if (!order) return async () => undefined;
  const { site, env } = clearance;
  const { openPoint, scannerFor } = await import("./take.js");
  const { point, close } = await openPoint(order, scannerFor(order, site, env));
  if (point && key !== undefined) {
    const directory = openDirOf(site.stateDir);
    if (entryAt(directory)?.isDirectory() === false) rmSync(directory);
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    for (const path of namesIn(directory).map((name) => `${directory}/${name}`))
      if (Date.now() - (entryAt(path)?.mtimeMs ?? 0) > OPEN_FOR_MS) rmSync(path, { force: true });
    replaceFile(`${directory}/${nameFor(key)}`, JSON.stringify({ site, point, ownMs: order.ownMs } satisfies Open));
  }
  return close;
}

/** Closes the point that was taken under `key`, perhaps by another process. If that fails, it stays open. */
export async function closePoint(stateDir: string, key: string, env: Environment): Promise<Point | undefined> {
  const file = `${openDirOf(stateDir)}/${nameFor(key)}`;
  const text = textAt(file);
  if (text === undefined) return undefined;
  try {
    rmSync(file);
    const { site, point, ownMs }: Open = JSON.parse(text);
    const isShared = (point.isWhole && Date.now() - point.atMs > ownMs) || undefined;
    return await (await import("./take.js")).closeLeftOpen({ ...point, isShared }, site, env);
  } catch {
    return undefined;
  }
}

/** For a call that this process carries out. */
export async function withPoint<Result>(clearance: Clearance, work: () => Result | Promise<Result>): Promise<Result> {
  const close = await takePoint(clearance);
  try {
    return await work();
  } finally {
    await close();
  }
}
