import { statSync } from "node:fs";
import { lock } from "proper-lockfile";
import { faultOf } from "../daemon/faults.js";
import { COURIER_STALE_MS, courierLock, wakeCourier } from "../gate/channels/courier.js";
import type { Keeper } from "../gate/keeper.js";
import { headOf } from "../ledger/ledger.js";
import { systemCode } from "../model/errors.js";
import { type Absence, absenceKey } from "../store/membership.js";
import { deleteRecord, putRecord } from "../store/records.js";
import { listWaiting, REQUEST_LIFETIME_MS } from "../store/requests.js";
import { databaseFile } from "../store/sqlite.js";
import { watchFor } from "../store/watch.js";
import { type Credentials, readCredentials } from "./credentials.js";
import { undelivered } from "./forward.js";
import { type Link, openLink } from "./link.js";
import { exchange, exclusively } from "./membership.js";

const IDLE_MS = 30 * 60 * 1000;

/** So that a long backlog does not hold up a question. */
const BATCHES_A_ROUND = 10;

const inodeOfStore = ({ stateDir }: Keeper): number | undefined =>
  statSync(databaseFile(stateDir), { throwIfNoEntry: false })?.ino;

/** Keeps a joined machine and its team in step, for as long as agents are at work there. */
class Courier {
  private link: Link | undefined;
  private head = 0;
  private lastActive = Date.now();
  private readonly inode: number | undefined;

  constructor(private readonly keeper: Keeper) {
    this.inode = inodeOfStore(keeper);
  }

  private async linkFor(credentials: Credentials): Promise<Link> {
    if (this.link?.isOpen() && this.link.credentials.token === credentials.token) return this.link;
    this.link?.close();
    // News from the team wakes the same loop as a change to the store here.
    const wake = (): unknown => this.keeper.database.transaction((sql) => sql.announce()).catch(() => undefined);
    this.link = await openLink(credentials, wake);
    return this.link;
  }

  /** A failure is left in the store, where a call that waits for the team finds it. */
  private async round(credentials: Credentials): Promise<void> {
    const { database } = this.keeper;
    const time = Date.now();
    try {
      await exchange(this.keeper, await this.linkFor(credentials), BATCHES_A_ROUND);
      await database.transaction((sql) => deleteRecord(sql, absenceKey));
    } catch (error) {
      const absence: Absence = { time, why: faultOf(error).message };
      await database.transaction((sql) => putRecord(sql, absenceKey, absence));
    }
  }

  private async isIdle(): Promise<boolean> {
    const { database } = this.keeper;
    const { seq } = await headOf(database);
    if (seq !== this.head) this.lastActive = Date.now();
    this.head = seq;
    const hasWork = (await undelivered(database)) > 0 || (await listWaiting(database)).length > 0;
    return Date.now() - this.lastActive > (hasWork ? REQUEST_LIFETIME_MS : IDLE_MS);
  }

  private async look(): Promise<"left" | "moved" | "idle" | undefined> {
    const { stateDir } = this.keeper;
    if (!readCredentials(stateDir)) return "left";
    // A store that has been moved away gets no more calls, and the new one needs a courier of its own.
    if (inodeOfStore(this.keeper) !== this.inode) return "moved";
    await exclusively(stateDir, async () => {
      const credentials = readCredentials(stateDir);
      if (credentials) await this.round(credentials);
    });
    return (await this.isIdle()) ? "idle" : undefined;
  }

  /** Returns how to tell, once the lock is given up, whether another must start, as for a call at the last moment. */
  async run(signal: AbortSignal): Promise<() => Promise<boolean>> {
    const { database } = this.keeper;
    const ending = await watchFor(database, signal, () => this.look()).finally(() => this.link?.close());
    return async () => ending === "moved" || (ending === "idle" && (await headOf(database)).seq !== this.head);
  }
}

/** Runs the machine's one courier, and returns at once where another runs. */
export async function runCourier(keeper: Keeper): Promise<void> {
  const { stateDir } = keeper;
  const lost = new AbortController();
  const release = await lock(stateDir, {
    lockfilePath: courierLock(stateDir),
    stale: COURIER_STALE_MS,
    update: COURIER_STALE_MS / 5,
    onCompromised: () => lost.abort(),
  }).catch((error: unknown) => (systemCode(error) === "ELOCKED" ? undefined : Promise.reject(error)));
  if (!release) return;
  const needsAnother = await new Courier(keeper).run(lost.signal);
  if (!lost.signal.aborted) await release();
  if (await needsAnother()) await wakeCourier(stateDir);
}
