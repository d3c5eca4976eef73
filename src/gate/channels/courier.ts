import { statSync } from "node:fs";
import { builtFile } from "../../platform/install.js";

/** A running courier keeps this directory's time fresh. */
export const courierLock = (stateDir: string): string => `${stateDir}/courier.lock`;
export const COURIER_STALE_MS = 10_000;

/**
 * Sees that a courier runs: the background process that carries asks and ledger entries to the team's daemon, and
 * answers and policy back. No call waits for the network itself. Where one runs already, this costs one `stat`.
 */
export async function wakeCourier(stateDir: string): Promise<void> {
  const touched = statSync(courierLock(stateDir), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Date.now() - touched < COURIER_STALE_MS) return;
  const { spawn } = await import("node:child_process");
  spawn(process.execPath, [builtFile("sallyport.cjs"), "sync", "--background"], {
    cwd: "/",
    env: { ...process.env, SALLYPORT_HOME: stateDir },
    detached: true,
    stdio: "ignore",
  })
    // Entries and asks stay in the store, and the next call tries again.
    .on("error", () => undefined)
    .unref();
}
