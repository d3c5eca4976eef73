import { Agent, type Dispatcher, ProxyAgent } from "undici";

// Loading undici may make an Agent the global dispatcher. fetch-entry.ts knows one by the name that bundling takes away.
Object.defineProperty(Agent, "name", { value: "Agent" });

export const agentFor = (proxyUrl: string): Dispatcher => new ProxyAgent(proxyUrl);
