import { Script } from "node:vm";
import { systemCode } from "../model/errors.js";

/** The moment by which a call must be answered. */
export class Deadline {
  private readonly at: number;

  constructor(
    private readonly allowedMs: number,
    spentMs = 0,
  ) {
    this.at = Date.now() + allowedMs - spentMs;
  }

  /** Whether work was stopped or abandoned half-way. The process should then end, since its state is unknown. */
  missed = false;

  /** Runs work that never yields, and stops it at the deadline. No timer could, but `vm` can. */
  interrupt<Result>(work: () => Result): Result {
    Reflect.set(globalThis, Symbol.for(SLOT), work);
    try {
      return RUN_SLOT.runInThisContext({ timeout: this.leftMs() });
    } catch (error) {
      throw systemCode(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? this.miss() : error;
    }
  }

  /** Waits for work until the deadline. */
  race<Result>(work: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(this.miss()), this.leftMs());
      // A wait for a lock blocks the thread, and so also the timer.
      work
        .then((result) => (Date.now() > this.at ? reject(this.miss()) : resolve(result)), reject)
        .finally(() => clearTimeout(timer));
    });
  }

  private leftMs(): number {
    return Math.max(1, Math.ceil(this.at - Date.now()));
  }

  private miss(): Error {
    this.missed = true;
    return new Error(`The hook did not finish within its deadline of ${this.allowedMs / 1000} s.`);
  }
}

/** A script can reach a function only through a global. */
const SLOT = "sallyport.work";
const RUN_SLOT = new Script(`globalThis[Symbol.for("${SLOT}")]()`);

/** Runs `work`, and stops it at the deadline where there is one. */
export const within = <Result>(deadline: Deadline | undefined, work: () => Result): Result =>
  deadline ? deadline.interrupt(work) : work();
