import { trimHomes } from "../home-store.js";
import { type Limits, limitsOf } from "../limits.js";
import type { Order } from "../order.js";
import { findExcess } from "./limits.js";
import type { Run } from "./run.js";

const MEASURE_EVERY_MS = 500;
const TRIM_AFTER_MS = 60_000;

/** Holds a repository's commands to their limits, which are those of the latest command. */
export class Housekeeper {
  private limits: Limits = limitsOf({});
  /** Set while the home may have grown since it was last measured. */
  private untrimmed: Order | undefined;
  private isTrimming = false;
  private usedAtMs = Date.now();
  private measuredAtMs = 0;

  constructor(private readonly runs: ReadonlySet<Run>) {}

  /** Undefined while there is work left to do. */
  get idleMs(): number | undefined {
    return this.untrimmed || this.isTrimming ? undefined : this.limits.idleMs;
  }

  admit(order: Order): void {
    this.limits = limitsOf(order.env);
    this.untrimmed = order;
    this.usedAtMs = Date.now();
  }

  check(): void {
    if (this.runs.size > 0) this.usedAtMs = Date.now();
    else if (Date.now() - this.usedAtMs > Math.min(TRIM_AFTER_MS, this.limits.idleMs)) void this.trim();
    if (this.runs.size === 0 || Date.now() - this.measuredAtMs < MEASURE_EVERY_MS) return;
    this.measuredAtMs = Date.now();
    const excess = findExcess([...this.runs], this.limits);
    excess?.run.endOverLimit(excess.withheld);
  }

  private async trim(): Promise<void> {
    const order = this.untrimmed;
    if (!order || this.isTrimming) return;
    this.untrimmed = undefined;
    this.isTrimming = true;
    // It is tried again after the next command.
    await trimHomes(order.site, order.env, this.limits.homeBytes, () => this.runs.size === 0).catch(() => undefined);
    this.isTrimming = false;
  }
}
