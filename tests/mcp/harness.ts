import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished, vi } from "vitest";
import { readLedger } from "../support/ledger.js";
import { BIN, makeScratch } from "../support/scratch.js";

const script = (name) => [process.execPath, resolve(import.meta.dirname, name)];

export const FILESYSTEM = script("../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
export const APPROVE = { action: "accept", content: { approve: true } };

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });
export const textOf = (result) => result.content.map(({ text }) => text).join("\n");
export const fingerprintIn = (result) => /sallyport approve (\w+)/.exec(textOf(result))?.[1] ?? "";

/** A scratch project with a policy, and two ways to talk to the built proxy in it. */
export function makeBench(policy = {}) {
  const scratch = makeScratch();
  const closers: (() => unknown)[] = [];
  onTestFinished(async () => {
    await Promise.all(closers.map((close) => close()));
    scratch.remove();
  });
  const log = join(scratch.root, "server.log");
  const policyFile = join(scratch.root, "policy.json");
  const setPolicy = (value) => writeFileSync(policyFile, JSON.stringify(value));
  setPolicy(policy);
  const proxyArgs = (server, options) => [
    BIN,
    "mcp",
    "--name",
    "notes",
    "--policy",
    policyFile,
    ...options,
    "--",
    ...server,
  ];

  async function connect({
    server = [...script("servers/notes-stdio.mjs"), log],
    options = [],
    stateless = false,
    elicit,
    roots,
  }: Record<string, unknown> & { server?: string[]; options?: string[] } = {}) {
    const capabilities = { ...(elicit ? { elicitation: { form: {} } } : {}), ...(roots ? { roots: {} } : {}) };
    const client = new Client(
      { name: "test", version: "1" },
      { capabilities, ...(stateless ? { versionNegotiation: { mode: "auto" } } : {}) },
    );
    if (typeof elicit === "function") client.setRequestHandler("elicitation/create", ({ params }) => elicit(params));
    if (Array.isArray(roots)) client.setRequestHandler("roots/list", () => ({ roots }));
    const env = scratch.env as Record<string, string>;
    const args = proxyArgs(server, options);
    closers.push(() => client.close());
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args, env, cwd: scratch.project, stderr: "ignore" }),
    );
    return Object.assign(client, { call: (name, input = {}) => client.callTool({ name, arguments: input }) });
  }

  function raw({ server = [...script("servers/scripted.mjs"), log], options = [] as string[] } = {}) {
    const child = spawn(process.execPath, proxyArgs(server, options), { cwd: scratch.project, env: scratch.env });
    const exited = once(child, "close").then(([code]) => code);
    closers.push(() => child.kill() && exited);
    const lines: string[] = [];
    createInterface({ input: child.stdout }).on("line", (line) => lines.push(line));
    const write = (line) =>
      child.stdin.write(`${typeof line === "string" ? line : JSON.stringify({ jsonrpc: "2.0", ...line })}\n`);
    const messages = () => lines.map((line) => JSON.parse(line));
    const next = (test) =>
      eventually(() => {
        const found = messages().find(test);
        if (!found) throw new Error(`No such message among ${lines.join("\n")}`);
        return found;
      });
    const answerTo = (id) => next((message) => message.id === id && !message.method);
    let count = 100;
    const request = (method, params = {}) => {
      write({ id: ++count, method, params });
      return answerTo(count);
    };
    const call = (name, input = {}, extra = {}) => request("tools/call", { name, arguments: input, ...extra });
    return { child, exited, lines, write, messages, next, answerTo, request, call };
  }

  const logged = () => (existsSync(log) ? readFileSync(log, "utf8").split("\n").filter(Boolean) : []);
  /** The tool calls that reached the scripted server. */
  const reached = () =>
    logged()
      .map((line) => JSON.parse(line))
      .filter(({ method }) => method === "tools/call");
  const ledger = () => readLedger(scratch.stateDir);
  return { ...scratch, log, setPolicy, connect, raw, logged, reached, ledger };
}
