import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { connect as connectTcp } from "node:net";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { DAEMON_LIMITS } from "../../src/daemon/limits.js";
import { MAX_PENDING } from "../../src/store/requests.js";
import { bash, connect, rpcClient, startDaemon, write } from "../support/daemon.js";
import { CANARY, makeScratch } from "../support/scratch.js";

const soon = { timeout: 20_000 };
const scratch = makeScratch();
const daemon = await startDaemon(scratch);

afterAll(async () => {
  await daemon.stop();
  scratch.remove();
});

/** Unlike `fetch`, this can set any header. */
async function send(method, path, { token = daemon.operatorToken, headers = {}, body = "" } = {}) {
  const length = headers["transfer-encoding"] ? {} : { "content-length": Buffer.byteLength(body) };
  const sent = request(`${daemon.url}${path}`, {
    method,
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...length, ...headers },
  });
  const [response] = await once(sent.end(body), "response");
  const content = await text(response);
  return { status: response.statusCode, headers: response.headers, content, data: () => JSON.parse(content) };
}

const message = (method, id, params) => ({ jsonrpc: "2.0", method, id, params });
const post = (data, options) => send("POST", "/rpc", { body: JSON.stringify(data), ...options });

async function ownDaemon(args, env) {
  const own = makeScratch();
  const started = await startDaemon(own, args, env);
  onTestFinished(() => started.stop().then(own.remove));
  return { ...started, home: own.home };
}

describe("JSON-RPC", () => {
  test.each([
    ["{", -32700],
    ["", -32700],
    ["null", -32600],
    ["[]", -32600],
    ['{"method":"ping","id":1}', -32600],
    ['{"jsonrpc":"2.0","method":"ping","id":{}}', -32600],
    ['{"jsonrpc":"2.0","method":"constructor","id":1}', -32601],
    ['{"jsonrpc":"2.0","method":"permission.evaluate","id":1,"params":{"session":"s"}}', -32602],
    ['{"jsonrpc":"2.0","method":"permission.set_tier","id":1,"params":{"session":"s","tier":"prompt"}}', -32602],
    ['{"jsonrpc":"2.0","method":"permission.approve","id":1,"params":{"fingerprint":"abcdef"}}', -32004],
  ])("%s is error %i, by POST and over WebSocket", async (body, code) => {
    expect((await send("POST", "/rpc", { body })).data().error.code).toBe(code);
    const { socket, call } = await connect(daemon.url, daemon.operatorToken);
    socket.send(body);
    expect(JSON.parse(String((await once(socket, "message"))[0])).error.code).toBe(code);
    expect(await call("ping")).toEqual({ ok: true });
  });

  test("a batch is answered as a list, item by item, without its notifications", async () => {
    const batch = [message("ping", "a"), message("ping"), null, message("permission.pending", 2)];
    expect((await post(batch, { token: daemon.agentToken })).data()).toMatchObject([
      { id: "a", result: { ok: true } },
      { id: null, error: { code: -32600 } },
      { id: 2, error: { code: -32003 } },
    ]);
    expect((await post([message("ping", 1)])).data()).toHaveLength(1);
    expect(await post([message("ping")])).toMatchObject({ status: 204, content: "" });
  });

  test("input that is nested without end is denied", async () => {
    const input = `${'{"a":'.repeat(50_000)}1${"}".repeat(50_000)}`;
    const params = `{"session":"deep","call":{"tool":"Bash","input":${input}}}`;
    const body = `{"jsonrpc":"2.0","id":1,"method":"permission.evaluate","params":${params}}`;
    expect((await send("POST", "/rpc", { body })).data().result.decision).toBe("deny");
  });
});

describe("Origin and Host", () => {
  test.each([
    { origin: "https://example.com" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { host: "example.com" },
    { host: `localhost.example.com:${daemon.port}` },
  ])("%j is refused, even with a token", async (headers) => {
    expect((await post(message("ping", 1), { headers })).status).toBe(403);
    expect((await send("GET", "/", { headers })).status).toBe(403);
    await expect(connect(daemon.url, daemon.operatorToken, headers)).rejects.toThrow("403");
  });

  test("its own are accepted", async () => {
    const headers = { host: `localhost:${daemon.port}`, origin: `http://localhost:${daemon.port}` };
    expect((await post(message("ping", 1), { headers })).status).toBe(200);
  });

  test("behind a declared proxy, links carry the public address", async () => {
    const origin = "https://gate.example.com";
    const proxied = await ownDaemon(["--behind-proxy", "--public-url", origin]);
    expect(proxied.signInUrl).toMatch(`${origin}/#signin=`);
    const { call } = await connect(proxied.url, proxied.agentToken, { host: "gate.example.com", origin });
    expect(await call("ping")).toEqual({ ok: true });
  });

  test.each([
    [["--host", "0.0.0.0"], "needs TLS"],
    [["--host", "0.0.0.0", "--behind-proxy"], "--public-url"],
    [["--behind-proxy", "--public-url", "http://gate.example.com"], "must use https"],
    [["--tls-cert", "cert.pem"], "go together"],
    [["--port", daemon.port], "in use"],
    [["--database", "mysql://db"], "postgres://"],
    [["--role", "nobody"], "no role"],
  ])("serve %j does not start", (args, why) => {
    expect(scratch.sallyport(["serve", ...args], { timeout: 60_000 })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(why),
    });
  });
});

describe("limits", () => {
  const oversized = JSON.stringify(message("ping", 1, { pad: "x".repeat(DAEMON_LIMITS.bodyBytes) }));

  test.each([{}, { "transfer-encoding": "chunked" }])(
    "an oversized body is refused, with headers %j",
    async (headers) => {
      const reply = await send("POST", "/rpc", { body: oversized, headers });
      expect(reply).toMatchObject({ status: 413, content: expect.stringContaining("too large") });
    },
  );

  test("an oversized message closes its WebSocket", async () => {
    const { socket, closed } = await connect(daemon.url, daemon.agentToken);
    socket.send(oversized);
    expect(await closed).toBe(1009);
  });

  test("one token's connections are limited, and leave room for another's", async () => {
    const { token } = await daemon.operator("token.create", { name: "many", kind: "agent" });
    const clients = await Promise.all(Array.from({ length: DAEMON_LIMITS.sockets }, () => connect(daemon.url, token)));
    await expect(connect(daemon.url, token)).rejects.toThrow("429");
    await connect(daemon.url, daemon.agentToken);
    for (const { socket } of clients) socket.close();
    await expect.poll(() => connect(daemon.url, token), soon).toBeDefined();
  });

  test("past the limit on all connections, a client is told so", async () => {
    const { port, agent } = await ownDaemon();
    const idle = Array.from({ length: DAEMON_LIMITS.connections }, () => connectTcp(port, "127.0.0.1"));
    await Promise.all(idle.map((socket) => once(socket, "connect")));
    await expect(agent("ping")).rejects.toThrow("limit of 1024 connections");
    for (const socket of idle) socket.destroy();
    await expect.poll(() => agent("ping"), soon).toEqual({ ok: true });
  });

  test("past a token's limit on pending requests, its proposal is denied and told why, and no other's", async () => {
    const { agent, operator, home, url } = await ownDaemon();
    const actions = Array.from({ length: MAX_PENDING }, (_, index) => write(join(home, `${index}.txt`)));
    expect((await agent("proposal.submit", { session: "s", actions })).status).toBe("pending");
    expect(await agent("proposal.submit", { session: "s", actions: [bash("cat .env")] })).toMatchObject({
      status: "denied",
      message: expect.stringContaining("already waiting"),
    });
    const other = rpcClient(url, (await operator("token.create", { name: "other", kind: "agent" })).token);
    expect((await other("proposal.submit", { session: "o", actions: [bash("cat .env")] })).status).toBe("pending");

    // What a joined machine raises counts against its token, whatever account it names.
    const request = (await operator("permission.pending")).at(-1);
    const raised = [{ ...request, account: "token:unused", preview: { effects: [] } }];
    const report = { machine: "a".repeat(32), raised, withdrawn: [], watched: [], spent: [] };
    expect((await agent("team.sync", report)).refused).toContain("from one token");
    expect((await other("team.sync", report)).waiting).toEqual([request.asking]);
  });
});

describe("plain HTTP", () => {
  test("health needs no token, and all else does", async () => {
    expect((await send("GET", "/api/health", { token: null })).data()).toMatchObject({ status: "ok" });
    expect((await send("GET", "/metrics", { token: null })).status).toBe(401);
    for (const method of ["GET", "POST", "DELETE"]) {
      expect((await send(method, "/api/permissions", { token: null })).status).toBe(401);
      expect((await send(method, "/api/permissions", { token: daemon.agentToken })).status).toBe(403);
    }
  });

  test("a rule is granted, shown and revoked: by path, query or body", async () => {
    const rule = "write_file(~/notes/**)";
    const body = JSON.stringify({ rule });
    const decision = async () =>
      (await daemon.agent("permission.evaluate", { session: "s", call: bash("touch ~/notes/a") })).decision;
    for (const way of ["path", "query", "body"]) {
      const { id } = (await send("POST", "/api/permissions", { body })).data();
      expect((await send("GET", "/api/permissions")).data()).toMatchObject({
        tier: "workspace-write",
        grants: [{ id }],
      });
      expect(await decision()).toBe("allow");
      const suffix = { path: `/${id}`, query: `?${new URLSearchParams({ rule })}`, body: "" }[way];
      expect((await send("DELETE", `/api/permissions${suffix}`, way === "body" ? { body } : {})).status).toBe(200);
      expect(await decision()).toBe("ask");
    }
    expect((await send("POST", "/api/permissions", { body: '{"rule":"everything"}' })).status).toBe(400);
    expect((await send("DELETE", "/api/permissions/unknown")).status).toBe(404);
  });

  test("metrics count what happened", async () => {
    const { agent, url, agentToken } = await ownDaemon();
    await agent("proposal.submit", { session: "s", actions: [bash("cat .env")] });
    const response = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${agentToken}` } });
    expect((await response.text()).split("\n")).toEqual(
      expect.arrayContaining(['sallyport_proposals_total{status="pending"} 1', "sallyport_pending_requests 1"]),
    );
  });

  test("the page is served under a strict policy, and no other file is", async () => {
    const { status, headers } = await send("GET", "/", { token: null });
    expect([status, headers["content-type"]]).toEqual([200, "text/html; charset=utf-8"]);
    expect(headers["content-security-policy"]).toContain("default-src 'none'");
    expect(headers["content-security-policy"]).not.toContain("unsafe");
    expect((await send("GET", "/..%2fcli.js")).status).toBe(404);
  });
});

test("the webhook hears once of a proposal, with a link and nothing of its calls", async () => {
  const posts = [];
  const listener = createServer(async (incoming, response) => {
    posts.push(await json(incoming));
    response.end();
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void listener.close());
  const { agent, url } = await ownDaemon([], { SALLYPORT_WEBHOOK: `http://127.0.0.1:${listener.address().port}/hook` });

  await agent("proposal.submit", {
    session: "s",
    actions: [bash(`cat .env # ${CANARY}`), bash("cat ~/.ssh/id_ed25519")],
  });
  const { offenders } = await agent("proposal.submit", { session: "s", actions: [bash("head .env")] });
  await expect.poll(() => posts.map(({ fingerprint }) => fingerprint), soon).toContain(offenders[0].fingerprint);
  expect(posts).toMatchObject([{ url: `${url}/`, agent: "agent", project: "project" }, {}]);
  expect(JSON.stringify(posts)).not.toMatch(new RegExp(`${CANARY}|sallyport_|\\.env`));
});

test("the webhook's address is kept from commands, unconfined ones too", async () => {
  const env = { SALLYPORT_WEBHOOK: `${daemon.url}/hook`, PLAIN: "plain" };
  const { agent, operator, home } = await ownDaemon([], env);
  const script = join(home, "show.sh");
  writeFileSync(script, '#!/bin/sh\necho "$PLAIN[$SALLYPORT_WEBHOOK]"\n', { mode: 0o755 });
  await operator("permission.set_tier", { tier: "full-access" });
  await operator("permission.grant", { rule: `unconfined(${script})` });
  const { results } = await agent("proposal.submit", { session: "s", actions: [bash(script)] });
  expect(results[0].output.stdout).toBe("plain[]\n");
});
