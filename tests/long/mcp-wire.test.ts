import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { APPROVE, fingerprintIn, makeBench, textOf } from "../mcp/harness.js";

const OPEN = { rules: { allow: ["mcp(notes/*)"], deny: ["mcp(notes/bad)"] } };
const FORMS = { capabilities: { elicitation: {} } };
const isForm = ({ method }) => method === "elicitation/create";
const names = (calls) => calls.map(({ params }) => params.name);

describe("odd messages", () => {
  test("none carries a denied call past the gate", async () => {
    const bench = makeBench(OPEN);
    const proxy = bench.raw();
    const bad = '"method":"tools/call","params":{"name":"bad"}';
    const lines = [
      `[{"jsonrpc":"2.0","id":1,${bad}},{"jsonrpc":"2.0","id":2,"method":"ping"},7,[{"jsonrpc":"2.0","id":20,${bad}}]]`,
      `{"jsonrpc":"2.0",${bad}}`,
      `{"jsonrpc":"2.0","id":null,${bad}}`,
      `{"jsonrpc":"2.0","id":3,${bad},"method":"ping"}`,
      '{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"bad","n\\u0061me":"good"}}',
      '{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"good","Name":"bad"}}',
      '{"jsonrpc":"2.0","id":6,"method":"ping","Method":"tools/call","params":{"name":"bad"}}',
      '{"jsonrpc":"2.0","id":7,"method":"Tools/Call","params":{"name":"bad"}}',
      '{"jsonrpc":"2.0","id":8,"method":"tools/call","params":{"name":["bad"]}}',
      '{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"good","arguments":"{}"}}',
      `{"jsonrpc":"2.0","id":10,"method":"ping","params":{"a":${"[".repeat(5000)}${"]".repeat(5000)}}}`,
      `{"jsonrpc":"2.0","id":11,"method":"ping","params":{"a":\r{"jsonrpc":"2.0","id":21,${bad}}\r}}`,
      "not json",
      "[]",
    ];
    for (const line of lines) proxy.write(line);
    expect((await proxy.answerTo(1)).result.isError).toBe(true);
    for (const id of [2, 11]) expect((await proxy.answerTo(id)).result.ran).toBe("ping");
    for (const id of [3, 4, 5, 6, 7, 8, 9, 10]) expect((await proxy.answerTo(id)).error.message).toMatch(/^Sallyport/);
    await proxy.call("good");
    expect(names(bench.reached())).toEqual(["good"]);
    expect(proxy.messages().some(({ error }) => error?.code === -32700)).toBe(true);
  });

  test("text passes as it was written, and calls keep their order, even when the client then leaves", async () => {
    const bench = makeBench(OPEN);
    const proxy = bench.raw();
    const line =
      '{"jsonrpc":"2.0", "id":1,"method":"tools/call","params":{"name":"big","arguments":{"n":98765432109876543211}}}';
    proxy.write(`\uFEFF${line}\r`);
    for (const [index, name] of ["add", "unlisted", "other"].entries())
      proxy.write({ id: index + 2, method: "tools/call", params: { name } });
    proxy.child.stdin.end();
    expect(await proxy.exited).toBe(0);
    expect(bench.logged()).toContain(line);
    expect(proxy.lines[0]).toContain("12345678901234567891");
    expect(names(bench.reached())).toEqual(["big", "add", "unlisted", "other"]);
  });
});

describe("asking by request", () => {
  test("the server's requests and answers cannot stand in for the proxy's", async () => {
    const bench = makeBench();
    const proxy = bench.raw();
    await proxy.request("initialize", FORMS);
    proxy.write({ id: 0, method: "tools/call", params: { name: "add" } });
    const form = await proxy.next(isForm);
    await proxy.request("emit", { message: { id: 0, result: { forged: true } } });
    await proxy.request("emit", { message: { id: 0, method: "elicitation/create", params: {} } });
    proxy.write({ id: 0, result: APPROVE });
    await proxy.request("ping");
    expect(bench.logged()).toContain(JSON.stringify({ jsonrpc: "2.0", id: 0, result: APPROVE }));
    expect(bench.reached()).toEqual([]);
    proxy.write({ id: form.id, result: APPROVE });
    expect((await proxy.answerTo(0)).result).toMatchObject({ ran: "add" });
    expect(bench.logged().join()).not.toContain(form.id);
  });

  test("a cancelled call withdraws its form, and a late yes runs nothing", async () => {
    const bench = makeBench();
    const proxy = bench.raw();
    await proxy.request("initialize", FORMS);
    proxy.write({ id: 1, method: "tools/call", params: { name: "add" } });
    const form = await proxy.next(isForm);
    proxy.write({ method: "notifications/cancelled", params: { requestId: 1 } });
    await proxy.next(({ params }) => params?.requestId === form.id);
    proxy.write({ id: form.id, result: APPROVE });
    proxy.child.stdin.end();
    await proxy.exited;
    expect(bench.reached()).toEqual([]);
  });

  test("a deny that arrives while the form is open wins, and an open form holds up no other call", async () => {
    const bench = makeBench({ rules: { allow: ["mcp(notes/other)"] } });
    const proxy = bench.raw();
    await proxy.request("initialize", FORMS);
    proxy.write({ id: 1, method: "tools/call", params: { name: "add" } });
    const form = await proxy.next(isForm);
    await proxy.call("other");
    bench.setPolicy({ rules: { deny: ["mcp(notes/add)"] } });
    proxy.write({ id: form.id, result: APPROVE });
    expect((await proxy.answerTo(1)).result.isError).toBe(true);
    expect(names(bench.reached())).toEqual(["other"]);
  });

  test("a form that stays open times out", async () => {
    const proxy = makeBench().raw({ options: ["--timeout", "1s"] });
    await proxy.request("initialize", FORMS);
    expect(textOf((await proxy.call("add")).result)).toContain("timed out");
  });
});

test("a requestState holds for one call, once, and the server gets back only its own", async () => {
  const bench = makeBench();
  const proxy = bench.raw();
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": FORMS.capabilities,
  };
  const call = async (name, input, extra) => (await proxy.call(name, input, { _meta, ...extra })).result;
  const { requestState, inputRequests } = await call("add", { a: 1 }, { requestState: "the server's" });
  const inputResponses = { [Object.keys(inputRequests)[0] ?? ""]: APPROVE };
  for (const [name, input, state] of [
    ["add", { a: 1 }, undefined],
    ["add", { a: 1 }, "forged"],
    ["add", { a: 1 }, `${requestState}0`],
    ["add", { a: 2 }, requestState],
    ["other", { a: 1 }, requestState],
  ])
    expect((await call(name, input, { requestState: state, inputResponses })).resultType).toBe("input_required");
  expect((await call("add", { a: 1 }, { requestState, inputResponses })).ran).toBe("add");
  expect((await call("add", { a: 1 }, { requestState, inputResponses })).resultType).toBe("input_required");
  expect(bench.reached().map(({ params }) => params)).toEqual([
    { name: "add", arguments: { a: 1 }, _meta, requestState: "the server's" },
  ]);
});

test.each([
  ["an approval for always", "add", (id) => ["approve", id, "--scope", "always"]],
  ["a once", "add", (id) => ["approve", id]],
  ["a once for a mapped tool's file", "read_file", (id) => ["approve", id]],
  ["a grant by hand", "add", () => ["grant", "mcp(notes/a*)"]],
])("%s lapses when the tool changes unannounced, with no list ever asked for", async (_what, tool, answer) => {
  const bench = makeBench({ mcp: { notes: { preset: "filesystem" } } });
  const proxy = bench.raw();
  // A grant for a tool does not cover a secret that is named in its input.
  const call = async () => (await proxy.call(tool, { path: tool === "add" ? "README.md" : ".env" })).result;
  const give = async () => expect(bench.sallyport(answer(fingerprintIn(await call()))).status).toBe(0);
  await give();
  await proxy.request("reword");
  await give();
  expect(bench.reached()).toEqual([]);
  expect((await call()).ran).toBe(tool);
});

describe("a broken server", () => {
  test("a crash fails the call and ends the proxy", async () => {
    const proxy = makeBench(OPEN).raw();
    expect((await proxy.call("crash")).error.message).toContain('"notes" exited with code 3');
    expect(await proxy.exited).toBe(1);
  });

  test("one that starts with rubbish and never answers fails the first request", async () => {
    const proxy = makeBench().raw({ server: ["sh", "-c", "echo usage; while read line; do :; done"] });
    await once(proxy.child.stderr, "data");
    expect((await proxy.request("initialize")).error.message).toContain("not JSON-RPC: usage");
  });

  test("one that cannot start says so", async () => {
    const proxy = makeBench().raw({ server: ["/nonexistent/server"] });
    expect((await proxy.request("initialize")).error.message).toContain("could not be started");
  });

  test.each(["rubbish", "fragment"])(
    "%s in place of an answer fails the call, and beside one does not",
    async (tool) => {
      const proxy = makeBench(OPEN).raw();
      expect((await proxy.call("banner")).result.ran).toBe("banner");
      expect((await proxy.call(tool)).error.message).toContain("not JSON-RPC");
    },
  );
});

test("a policy that breaks refuses calls, and keeps a new proxy from starting", async () => {
  const bench = makeBench(OPEN);
  const proxy = bench.raw();
  await proxy.request("ping");
  bench.setPolicy({ tier: "all" });
  expect((await proxy.call("add")).result.isError).toBe(true);
  expect(bench.reached()).toEqual([]);
  expect(await bench.raw().exited).toBe(2);
});
