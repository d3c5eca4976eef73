import { type Dispatcher, ProxyAgent } from "undici";

export const agentFor = (proxyUrl: string): Dispatcher => new ProxyAgent(proxyUrl);
