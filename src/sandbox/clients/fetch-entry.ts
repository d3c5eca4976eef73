// Required by every contained Node process, so that `fetch` uses the sandbox's proxy. It must stay tiny.
import type { Dispatcher } from "undici";

const LOCAL = /^(?!https?:)|^https?:\/\/(?:localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])(?:[:/?#]|$)/i;
const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
const proxyUrl = process.env.HTTPS_PROXY;

/** Undici's documented place for the dispatcher that a program has chosen, such as a mock. */
function hasOwnDispatcher(): boolean {
  const chosen: object | undefined = Reflect.get(globalThis, Symbol.for("undici.globalDispatcher.1"));
  return chosen !== undefined && chosen.constructor.name !== "Agent";
}

function sendFetchThrough(url: string): void {
  const direct = globalThis.fetch;
  let dispatcher: Dispatcher | undefined;
  globalThis.fetch = function fetch(input, init) {
    const target = (input as Request | undefined)?.url ?? String(input);
    if (LOCAL.test(target) || init?.dispatcher || hasOwnDispatcher()) return direct(input, init);
    dispatcher ??= require("./fetch-agent.cjs").agentFor(url);
    return direct(input, { ...init, dispatcher } as RequestInit);
  };
}

/** These versions obey NODE_USE_ENV_PROXY, and some warn that it is experimental. */
function silenceProxyWarning(): void {
  const emit = process.emit.bind(process) as (...args: unknown[]) => boolean;
  Reflect.set(process, "emit", (name: unknown, ...args: ({ code?: string } | undefined)[]) =>
    name === "warning" && args[0]?.code === "UNDICI-EHPA" ? false : emit(name, ...args),
  );
}

if (major >= 24 || (major === 22 && minor >= 21)) silenceProxyWarning();
else if (proxyUrl && major >= 18) sendFetchThrough(proxyUrl);
