import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { WebSocket } from "ws";
import { BIN } from "./scratch.js";

export const bash = (command) => ({ tool: "Bash", input: { command } });
export const write = (file_path, content = "text\n") => ({ tool: "Write", input: { file_path, content } });

function resultOf({ result, error }) {
  if (error) throw Object.assign(new Error(error.message), { code: error.code });
  return result;
}

/** Returns a function that calls a method by POST. It throws for a JSON-RPC error, with its `code`. */
export const rpcClient = (url, token) => async (method, params) => {
  const response = await fetch(`${url}/rpc`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
  });
  return resultOf(await response.json());
};

/** Opens a WebSocket. `heard` collects its notifications, and `closed` gives the code with which it ends. */
export async function connect(url, token, headers = {}) {
  const socket = new WebSocket(`${url.replace("http", "ws")}/rpc`, {
    headers: { authorization: `Bearer ${token}`, ...headers },
  });
  const heard = [];
  const waiting = new Map();
  let lastId = 0;
  const settle = (id, reply) => {
    waiting.get(id)?.(reply);
    waiting.delete(id);
  };
  socket.on("message", (data) => {
    const message = JSON.parse(String(data));
    if (message.method) heard.push(message);
    else settle(message.id, message);
  });
  const closed = new Promise((resolve) => socket.on("close", resolve));
  const lost = { error: { message: "the connection closed" } };
  socket.on("close", () => {
    for (const id of waiting.keys()) settle(id, lost);
  });
  await once(socket, "open");
  socket.on("error", () => undefined);
  const call = (method, params) => {
    const id = ++lastId;
    socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }), (error) => error && settle(id, lost));
    return new Promise((resolve) => waiting.set(id, resolve)).then(resultOf);
  };
  const paramsOf = (method) => heard.filter((message) => message.method === method).map(({ params }) => params);
  return { socket, call, heard, paramsOf, closed };
}

/** Starts the built daemon in a scratch project. `agent` and `operator` call methods with the tokens that it printed. */
export async function startDaemon(scratch, args = [], env = {}) {
  const child = spawn(process.execPath, [BIN, "serve", "--port", "0", "--json", ...args], {
    cwd: scratch.project,
    env: { ...scratch.env, ...env },
  });
  let stderr = "";
  child.stderr.on("data", (data) => {
    stderr += data;
  });
  const exited = once(child, "close");
  const failed = exited.then(() => Promise.reject(new Error(`The daemon ended: ${stderr}`)));
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), failed]);
  const ready = JSON.parse(line);
  return {
    ...ready,
    pid: child.pid,
    port: new URL(ready.url).port,
    agent: rpcClient(ready.url, ready.agentToken),
    operator: rpcClient(ready.url, ready.operatorToken),
    stderr: () => stderr,
    /** Resolves to the exit code. */
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}

export function ledgerOf(scratch, args = []) {
  const lines = scratch
    .sallyport(["log", "--json", ...args])
    .stdout.trim()
    .split("\n");
  return lines.map((line) => JSON.parse(line));
}
