import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { MaybePartial, Methods, ParamsOf, ResultOf } from "../daemon/protocol.js";
import { messageOf } from "../model/errors.js";
import type { Connection } from "./connection.js";

export interface Notice {
  readonly kind: "done" | "failed";
  readonly text: string;
}

interface Daemon {
  readonly connection: Connection;
  readonly lost: boolean;
  notify(notice: Notice): void;
}

export const DaemonContext = createContext<Daemon | undefined>(undefined);

export function useDaemon(): Daemon {
  const daemon = useContext(DaemonContext);
  if (!daemon) throw new Error("The page is not signed in.");
  return daemon;
}

export interface Query<Data> {
  /** The latest result. It stays while the next one loads, or fails to. */
  readonly data?: Data;
  readonly problem?: string;
  /** Nothing has come back for these parameters yet. */
  readonly loading: boolean;
  reload(): void;
}

interface Freshness {
  /** Whether to load again when requests, grants or tiers change. */
  readonly live?: boolean;
  /** For the ledger, whose growth the daemon does not announce. */
  readonly everyMs?: number;
  /** It loads again whenever this changes. */
  readonly again?: string;
}

/** For a method that reads the ledger: shows what has been found so far, and goes on asking until that is all. */
export const HURRY = { withinMs: 300 } as const;

/** Runs one load at a time. However many are asked for meanwhile, one more follows. */
function oneAtATime(load: () => Promise<void>): () => Promise<void> {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await load();
    }
    running = false;
  };
}

/** The result of a method that changes nothing, kept up to date. */
export function useQuery<Name extends keyof Methods>(
  method: Name,
  params: ParamsOf<Name>,
  { live = true, everyMs, again }: Freshness = {},
): Query<ResultOf<Name>> {
  const { connection, lost } = useDaemon();
  const [state, setState] = useState<{ asked?: string; data?: ResultOf<Name>; problem?: string }>({});
  const [round, setRound] = useState(0);
  const asked = JSON.stringify({ params, round, again });

  useEffect(() => {
    if (lost) return;
    const stop = new AbortController();
    const load = oneAtATime(async () => {
      const outcome = await connection.call(method, JSON.parse(asked).params, stop.signal).then(
        (data) => ({ data, problem: undefined }),
        (error: unknown) => ({ problem: messageOf(error) }),
      );
      if (stop.signal.aborted) return;
      setState((before) => ({ ...before, ...outcome, asked }));
      if ("data" in outcome && (outcome.data as MaybePartial | null)?.partial) void load();
    });
    void load();
    if (live) connection.watch(load, stop.signal);
    const poll = everyMs === undefined ? undefined : setInterval(() => document.hidden || load(), everyMs);
    return () => {
      stop.abort();
      clearInterval(poll);
    };
  }, [connection, lost, method, asked, live, everyMs]);

  return {
    data: state.data,
    problem: state.problem,
    loading: state.asked !== asked,
    reload: () => setRound(round + 1),
  };
}

/** Resolves to whether it was done. */
type Act = <Name extends keyof Methods>(method: Name, params: ParamsOf<Name>, done: string) => Promise<boolean>;

/** Returns how to change something, one change at a time, and tell the person how it went. */
export function useAct(): Act {
  const { connection, notify } = useDaemon();
  const busy = useRef(false);
  return async (method, params, done) => {
    if (busy.current) return false;
    busy.current = true;
    const notice = await connection.call(method, params).then(
      (): Notice => ({ kind: "done", text: done }),
      (error: unknown): Notice => ({ kind: "failed", text: messageOf(error) }),
    );
    busy.current = false;
    notify(notice);
    connection.refresh();
    return notice.kind === "done";
  };
}
