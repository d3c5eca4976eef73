// Takes the point before a call, and settles what becomes of the call where not everything could be saved.
import { rmSync } from "node:fs";
import { lastUnsaved, UNSAVED_BECAUSE, type Unsaved, unsavedFile } from "../analysis/files/unsavable.js";
import { messageOf, SallyportError, systemCode } from "../model/errors.js";
import type { Environment, Site } from "../model/site.js";
import { visible } from "../model/text.js";
import { toBytes } from "../platform/bytes.js";
import { textAt } from "../platform/files.js";
import { isWithin, overlap } from "../platform/paths.js";
import { shortPath } from "../policy/places.js";
import { mainFileOf, withJournals } from "./databases.js";
import type { PointOrder } from "./due.js";
import { isGitsFile } from "./git-directories.js";
import { NoRoom } from "./saving/budget.js";
import { beginPoint, endPoint } from "./saving/record.js";
import { Scanner } from "./saving/scanner.js";
import { collect } from "./store/collect.js";
import { type Point, pointsIn } from "./store/points.js";
import { rewrite, Store } from "./store/store.js";

export interface OpenPoint {
  /** What a sandbox must keep the command from changing. */
  readonly unsaved: readonly Unsaved[];
  /** Absent where none could be taken. */
  readonly point?: Point;
  /** Records what the command has changed. If that fails the point stays open, and undo compares it with the present. */
  close(): Promise<Point | undefined>;
}

export const scannerFor = ({ paths }: PointOrder, site: Site, env: Environment, watches?: boolean): Scanner =>
  new Scanner(site, env, {
    watches,
    part: paths && { trees: paths.flatMap((path) => withJournals(mainFileOf(toBytes(path)))) },
  });

/** For analysis, which asks about what is listed there. */
function publish(site: Site, { paths }: PointOrder, unsaved: readonly Unsaved[]): void {
  const isDisproved = ({ path, why }: Unsaved): boolean =>
    !paths || why === "broken" || paths.some((each) => (why === "full" ? overlap(path, each) : isWithin(path, each)));
  const all = [...lastUnsaved(site).filter((each) => !isDisproved(each)), ...unsaved];
  const file = unsavedFile(site);
  try {
    if (all.length === 0) rmSync(file, { force: true, recursive: true });
    else if (textAt(file) !== JSON.stringify(all)) rewrite(file, JSON.stringify(all));
  } catch {
    // The call is stopped or confined all the same.
  }
}

interface Begun extends Omit<OpenPoint, "close"> {
  readonly scanner: Scanner;
  readonly failure?: string;
}

async function begin(order: PointOrder, scanner: Scanner): Promise<Begun> {
  try {
    const { point, scan } = await beginPoint(scanner, order.occasion);
    if (scanner.isWhole || !scanner.hasHardLinks) return { scanner, point, unsaved: scan.unsaved };
    // A write shows under each of a file's names, and only a walk finds the others.
    await endPoint(scanner, point);
    return await begin(order, new Scanner(scanner.site, scanner.env));
  } catch (error) {
    const why = error instanceof NoRoom ? error.why : systemCode(error) === "ENOSPC" ? "full" : "broken";
    return {
      unsaved: (order.paths ?? scanner.site.workspaces).map((path) => ({ path, why })),
      scanner,
      failure: messageOf(error),
    };
  }
}

/** Throws, so that the call does not run, where it would destroy something unsaved and nobody has agreed to that. */
export async function openPoint(order: PointOrder, given: Scanner, collects?: "later"): Promise<OpenPoint> {
  const { site, store } = given;
  const { scanner, point, failure, ...found } = await begin(order, given);
  // Git's own files are out of reach, saved or not.
  const exposed = found.unsaved.filter(({ path }) => !isGitsFile(site, toBytes(path)));
  publish(site, order, exposed);
  if (exposed.some(({ why }) => why === "full")) await collect(store).catch(() => undefined);
  const unsaved = exposed.filter(({ path }) => !order.givenUp.some((each) => isWithin(path, each)));
  const lost = unsaved.find(({ path }) => order.doomed.some((each) => overlap(path, each)));
  const startedAt = performance.now();
  let closing: Promise<Point | undefined> | undefined;
  async function close(): Promise<Point | undefined> {
    const isShared = performance.now() - startedAt > order.ownMs || undefined;
    closing ??= point && endPoint(scanner, { ...point, isShared }, collects).catch(() => undefined);
    return closing;
  }
  if (!lost || (order.isRisked && failure === undefined)) return { unsaved, point, close };
  await close();
  const what = `${shortPath(site, lost.path)}, since ${UNSAVED_BECAUSE[lost.why]}${failure ? ` (${failure})` : ""}`;
  throw new SallyportError(
    "limit-reached",
    visible(`Nothing ran: undo cannot save ${what}. Send the call again, and a person is asked.`),
  );
}

/** Closes a point that another process took. */
export const closeLeftOpen = (point: Point, site: Site, env: Environment): Promise<Point> =>
  endPoint(new Scanner(site, env, { part: point.isWhole ? undefined : point.extent }), point);

/** Closes the point that a helper took for the order before it was killed, if that can be done. */
export async function closeAfterHelper(order: PointOrder, site: Site, env: Environment): Promise<Point | undefined> {
  const point = pointsIn(Store.of(site)).findLast(({ id }) => id === order.occasion.id);
  return !point || point.end ? point : closeLeftOpen(point, site, env).catch(() => undefined);
}
