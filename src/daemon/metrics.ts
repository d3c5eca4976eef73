import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { headOf } from "../ledger/ledger.js";
import type { Sql } from "../store/database.js";
import { listWaiting } from "../store/requests.js";
import { faultOf } from "./faults.js";

/** Labels come from fixed lists, never from an agent's text. */
export class Metrics {
  readonly registry = new Registry();
  private readonly registers = [this.registry];

  readonly verdicts = new Counter({
    name: "sallyport_verdicts_total",
    help: "Verdicts of permission.evaluate, by outcome.",
    labelNames: ["outcome"],
    registers: this.registers,
  });
  readonly proposals = new Counter({
    name: "sallyport_proposals_total",
    help: "Proposals, by how they ended.",
    labelNames: ["status"],
    registers: this.registers,
  });
  readonly sockets = new Gauge({
    name: "sallyport_websocket_connections",
    help: "Open WebSocket connections.",
    registers: this.registers,
  });
  private readonly durations = new Histogram({
    name: "sallyport_rpc_duration_seconds",
    help: "Time taken to answer a call.",
    labelNames: ["method"],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
    registers: this.registers,
  });
  private readonly errors = new Counter({
    name: "sallyport_rpc_errors_total",
    help: "Calls that ended in an error.",
    labelNames: ["method", "code"],
    registers: this.registers,
  });

  constructor(sql: Sql) {
    this.sample(
      "sallyport_pending_requests",
      "Requests that wait for a person.",
      async () => (await listWaiting(sql)).length,
    );
    this.sample("sallyport_ledger_entries", "Entries in the ledger.", async () => (await headOf(sql)).seq);
  }

  /** While the store is away these read NaN, and the other metrics are still served. */
  private sample(name: string, help: string, read: () => Promise<number>): void {
    const gauge: Gauge = new Gauge({
      name,
      help,
      registers: this.registers,
      collect: async () => gauge.set(await read().catch(() => Number.NaN)),
    });
  }

  async timed<Result>(method: string, work: () => Promise<Result>): Promise<Result> {
    const stop = this.durations.startTimer({ method });
    try {
      return await work();
    } catch (error) {
      this.errors.inc({ method, code: faultOf(error).code });
      throw error;
    } finally {
      stop();
    }
  }
}
