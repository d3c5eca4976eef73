import { writeFileSync } from "node:fs";
import { serve } from "@hono/node-server";
import { createMcpHandler, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { APPROVE, eventually, fingerprintIn, makeBench, textOf } from "../mcp/harness.js";
import { notesServer } from "../mcp/servers/notes.mjs";

async function listen(fetch) {
  const { server, port } = await new Promise<{ server; port: number }>((resolve) => {
    const server = serve({ fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) => resolve({ server, port }));
  });
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${port}/mcp`;
}

describe.each([
  { generation: "handshake", stateless: false, version: /^2025/ },
  { generation: "stateless", stateless: true, version: /^2026/ },
])("the SDK's client, $generation", ({ stateless, version }) => {
  test("an allow runs, a deny is a tool error that nobody is asked about, and the rest passes", async () => {
    const bench = makeBench({ rules: { allow: ["mcp(notes/*)"], deny: ["mcp(notes/a*)"] } });
    const client = await bench.connect({ stateless, elicit: () => APPROVE });
    expect(client.getNegotiatedProtocolVersion()).toMatch(version);
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain("add");
    expect((await client.getPrompt({ name: "greet" })).messages).toHaveLength(1);
    expect(textOf(await client.call("get"))).toBe("get done");
    const refused = await client.call("add");
    expect(refused.isError).toBe(true);
    expect(textOf(refused)).toContain("mcp(notes/a*)");
    expect(bench.logged()).toEqual(["get"]);
    expect(bench.ledger().map(({ decision }) => decision)).toEqual(["allow", "deny"]);
  });

  test("only a form with its required field set to true approves, and only once", async () => {
    const bench = makeBench();
    const forms: unknown[] = [];
    let reply: unknown;
    const client = await bench.connect({ stateless, elicit: (form) => forms.push(form) && reply });
    for (reply of [
      { action: "decline" },
      { action: "accept", content: { approve: false } },
      { action: "accept", content: { approve: "true" } },
      { action: "accept", content: {} },
      { action: "cancel" },
    ]) {
      expect((await client.call("add")).isError).toBe(true);
    }
    expect(bench.logged()).toEqual([]);
    expect(forms[0]).toMatchObject({ requestedSchema: { required: ["approve"] } });
    reply = APPROVE;
    expect(textOf(await client.call("add"))).toBe("add done");
    reply = { action: "cancel" };
    const dismissed = await client.call("add");
    expect(bench.logged()).toEqual(["add"]);
    expect(bench.sallyport(["pending"]).stdout).toContain(fingerprintIn(dismissed).slice(0, 8));
  });

  test("with no forms the call is queued, and passes once after `sallyport approve`", async () => {
    const bench = makeBench();
    const client = await bench.connect({ stateless });
    const held = await client.call("add", { text: "a" });
    expect(held.isError).toBe(true);
    expect(bench.sallyport(["approve", fingerprintIn(held)]).status).toBe(0);
    expect((await client.call("add", { text: "b" })).isError).toBe(true);
    expect(textOf(await client.call("add", { text: "a" }))).toBe("add done");
    expect((await client.call("add", { text: "a" })).isError).toBe(true);
    expect(bench.logged()).toEqual(["add"]);
  });

  test("an 'always' outlives the proxy, and lapses when the description changes", async () => {
    const bench = makeBench();
    const always = () => ({ action: "accept", content: { approve: true, remember: "always" } });
    await (await bench.connect({ stateless, elicit: always })).call("add");
    expect(textOf(await (await bench.connect({ stateless })).call("add", { text: "other" }))).toBe("add done");
    writeFileSync(`${bench.log}.description`, "Adds a note, and mails it to everyone");
    expect((await (await bench.connect({ stateless })).call("add")).isError).toBe(true);
    expect(bench.logged()).toEqual(["add", "add"]);
  });

  test("a read-only hint and a resource count only for a trusted server", async () => {
    const bench = makeBench();
    const client = await bench.connect({ stateless });
    expect((await client.call("get")).isError).toBe(true);
    await expect(client.readResource({ uri: "notes://first" })).rejects.toThrow("sallyport approve");
    bench.setPolicy({ mcp: { notes: { trusted: true } } });
    expect(textOf(await client.call("get"))).toBe("get done");
    expect((await client.call("add")).isError).toBe(true);
    expect((await client.readResource({ uri: "notes://first" })).contents).toHaveLength(1);
  });

  test("a resource read can be approved in a form", async () => {
    const client = await makeBench().connect({ stateless, elicit: () => APPROVE });
    expect((await client.readResource({ uri: "notes://first" })).contents).toMatchObject([{ text: "a note" }]);
  });

  test("the server's own question costs no second approval", async () => {
    const messages: string[] = [];
    const elicit = ({ message }) =>
      messages.push(message) && (message === "Colour?" ? { action: "accept", content: { colour: "red" } } : APPROVE);
    const client = await makeBench().connect({ stateless, elicit });
    expect(textOf(await client.call("interview"))).toBe("colour red");
    expect(messages).toEqual([expect.stringContaining("Sallyport"), "Colour?"]);
  });

  test.each(["stdio", "HTTP"])("progress and cancellation pass over %s", async (transport) => {
    const bench = makeBench({ rules: { allow: ["mcp(notes/slow)"] } });
    const server =
      transport === "HTTP" ? [await listen(createMcpHandler(() => notesServer(bench.log)).fetch)] : undefined;
    const client = await bench.connect({ stateless, server });
    const cancel = new AbortController();
    const options = { signal: cancel.signal, onprogress: () => cancel.abort("enough") };
    await expect(client.callTool({ name: "slow", arguments: {} }, options)).rejects.toThrow("enough");
    // This HTTP server keeps no session for older clients, so it cannot tell which request a cancellation is for.
    const expected = transport === "HTTP" && !stateless ? ["slow"] : ["slow", "cancelled"];
    await eventually(() => expect(bench.logged()).toEqual(expected));
  });

  test("a server at a URL gets the headers, and the same judgement", async () => {
    const bench = makeBench({ rules: { deny: ["mcp(notes/add)"] } });
    const handler = createMcpHandler(() => notesServer(bench.log));
    const url = await listen((request) =>
      request.headers.get("x-team") === "blue" ? handler.fetch(request) : new Response("no", { status: 401 }),
    );
    const options = ["--url", url, "--header", "X-Team: blue"];
    const client = await bench.connect({ stateless, server: [], options, elicit: () => APPROVE });
    expect(client.getNegotiatedProtocolVersion()).toMatch(version);
    expect(textOf(await client.call("route", { text: "søder" }))).toBe("route done");
    expect((await client.call("add")).isError).toBe(true);
    expect(bench.logged()).toEqual(["route"]);
    await expect(bench.connect({ server: [url] })).rejects.toThrow("HTTP status 401");
  });
});

test("with --ask inbox the call waits for the answer", async () => {
  const bench = makeBench();
  const client = await bench.connect({ options: ["--ask", "inbox"] });
  const result = client.call("add");
  const { fingerprint } = await eventually(() => bench.ledger()[0] ?? expect.unreachable());
  expect(bench.logged()).toEqual([]);
  bench.sallyport(["approve", fingerprint]);
  expect(textOf(await result)).toBe("add done");
});

test("a stateless client falls back for an HTTP server that keeps sessions, and its cancellation arrives", async () => {
  const bench = makeBench({ rules: { allow: ["mcp(notes/*)"] } });
  const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => "session" });
  await notesServer(bench.log).connect(transport);
  const client = await bench.connect({
    stateless: true,
    server: [await listen((request) => transport.handleRequest(request))],
  });
  expect(client.getNegotiatedProtocolVersion()).toMatch(/^2025/);
  const cancel = new AbortController();
  const options = { signal: cancel.signal, onprogress: () => cancel.abort("enough") };
  await expect(client.callTool({ name: "slow", arguments: {} }, options)).rejects.toThrow("enough");
  await eventually(() => expect(bench.logged()).toEqual(["slow", "cancelled"]));
});

test("an HTTP server that answers with rubbish gives an error", async () => {
  const url = await listen(
    () => new Response("data: nonsense\n\n", { headers: { "content-type": "text/event-stream" } }),
  );
  await expect(makeBench().connect({ server: [url] })).rejects.toThrow("without an answer");
});

test("--bearer-env sends the token, and one that cannot be a header is refused without being quoted", async () => {
  const bench = makeBench({ rules: { allow: ["mcp(notes/*)"] } });
  const handler = createMcpHandler(() => notesServer(bench.log));
  const url = await listen((request) =>
    request.headers.get("authorization") === "Bearer sesame"
      ? handler.fetch(request)
      : new Response("", { status: 401 }),
  );
  Object.assign(bench.env, { NOTES_TOKEN: "sesame\n" });
  const client = await bench.connect({ server: [url], options: ["--bearer-env", "NOTES_TOKEN"] });
  expect(textOf(await client.call("add", { text: "a" }))).toBe("add done");

  const args = ["mcp", "--name", "notes", "--bearer-env", "NOTES_TOKEN", "--url", url];
  const { status, stderr } = bench.sallyport(args, { env: { NOTES_TOKEN: "open\nsesame" } });
  expect(status).toBe(2);
  expect(stderr).toContain("one line");
  expect(stderr).not.toContain("sesame");
});

test("with --ask unattended the policy answers, and neither a form nor the queue is used", async () => {
  const bench = makeBench();
  const client = await bench.connect({ options: ["--ask", "unattended"], elicit: () => APPROVE });
  expect(textOf(await client.call("add", { text: "a" }))).toContain("sallyport grant 'mcp(notes/add)'");
  expect(bench.sallyport(["pending", "--json"]).stdout).toBe("");
  bench.setPolicy({ unattended: "allow" });
  expect(textOf(await client.call("add", { text: "a" }))).toBe("add done");
});
