import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { Operator } from "../../src/gate/operator.js";
import { openSqlite } from "../../src/store/sqlite.js";
import { bash, connect, rpcClient, startDaemon, write } from "../support/daemon.js";
import { makeScratch } from "../support/scratch.js";

const FORBIDDEN = { code: -32003 };
const UNKNOWN_TOKEN = { code: -32001 };

const scratch = makeScratch();
const daemon = await startDaemon(scratch);

afterAll(async () => {
  await daemon.stop();
  scratch.remove();
});

async function mint(name, terms = {}) {
  const { token } = await daemon.operator("token.create", { name, kind: "agent", ...terms });
  const call = rpcClient(daemon.url, token);
  const onWrite = async (session) => (await call("permission.evaluate", { session, call: write("new.txt") })).decision;
  return { token, call, onWrite };
}

const signIn = (link) =>
  fetch(`${daemon.url}/api/session`, { method: "POST", body: JSON.stringify({ secret: link.split("#signin=")[1] }) });

describe("tokens", () => {
  test.each([
    ...["pending", "approve", "reject", "set_tier", "grant", "revoke", "list", "try"].map(
      (name) => `permission.${name}`,
    ),
    ...["inbox.cards", "inbox.answer", "history.list", "history.stats", "history.verify", "tools.list"],
    ...["token.create", "token.list", "token.revoke", "auth.link"],
  ])("an agent's cannot call %s", async (method) => {
    await expect(daemon.agent(method, {})).rejects.toMatchObject(FORBIDDEN);
  });

  test("one with the right id and a wrong secret is unknown", async () => {
    const near = daemon.operatorToken.replace(/.$/, (last) => (last === "0" ? "1" : "0"));
    await expect(rpcClient(daemon.url, near)("ping")).rejects.toMatchObject(UNKNOWN_TOKEN);
    await expect(connect(daemon.url, near)).rejects.toThrow("401");
  });

  test("revoking one, from the command line too, ends its connections", async () => {
    const { token, call } = await mint("short-lived");
    const { closed } = await connect(daemon.url, token);
    expect(scratch.sallyport(["token", "revoke", "short-lived"]).status).toBe(0);
    await expect(call("ping")).rejects.toMatchObject(UNKNOWN_TOKEN);
    expect(await closed).toBe(4401);
  });

  test("one that has lapsed is unknown", async () => {
    const { call } = await mint("lapsed", { lifetimeMs: 1 });
    await expect.poll(() => call("ping").catch(({ code }) => ({ code }))).toEqual(UNKNOWN_TOKEN);
  });

  test("the command line mints one of either kind, and the ledger names its holder", async () => {
    const token = scratch.sallyport(["token", "create", "on-call", "--operator"]).stdout.trim();
    await rpcClient(daemon.url, token)("permission.grant", { rule: "read_url(example.com)" });
    expect((await daemon.operator("history.list", { kind: "grant" })).rows[0].entry.by).toBe("token:on-call");
    expect(scratch.sallyport(["token", "list"]).stdout).toMatch(/operator +on-call/);
  });

  test.each([
    [{ name: "operator" }, "taken"],
    [{ name: "user:root" }, "letters"],
    [{ name: "typo", role: "reveiwer" }, "no role"],
  ])("%j cannot be minted", async (terms, message) => {
    await expect(daemon.operator("token.create", { kind: "agent", ...terms })).rejects.toThrow(message);
  });

  test("none is kept on disk, or printed to the log, even where an agent repeats one", async () => {
    await daemon.agent("proposal.submit", {
      session: "leak",
      actions: [write(join(scratch.home, "t.txt"), daemon.agentToken)],
    });
    const files = readdirSync(scratch.stateDir, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const kept =
      files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")).join() + daemon.stderr();
    expect(kept).toContain("t.txt");
    for (const secret of [daemon.agentToken, daemon.operatorToken, daemon.signInUrl])
      expect(kept).not.toContain(secret.slice(-32));
  });
});

describe("sessions", () => {
  test("belong to the token that opened them, and so does news of them", async () => {
    const [first, second] = [await mint("first"), await mint("second")];
    const [owner, other] = [await connect(daemon.url, first.token), await connect(daemon.url, second.token)];
    await first.call("proposal.submit", { session: "mine", actions: [bash("cat .env")] });
    await expect(second.onWrite("mine")).rejects.toMatchObject(FORBIDDEN);
    await expect.poll(() => owner.heard, { timeout: 20_000 }).toHaveLength(1);
    await other.call("ping");
    expect(other.heard).toEqual([]);
  });

  test("that of a hook on this machine, with its grants, cannot be taken over", async () => {
    const database = await openSqlite(scratch.stateDir);
    await new Operator(database, "test").grant("write_file(~/hook.txt)", {
      repository: scratch.project,
      session: "local",
    });
    await database.close();
    await expect((await mint("newcomer")).onWrite("local")).rejects.toMatchObject(FORBIDDEN);
  });

  test("a token's role or tier caps them all, whatever tier one is given", async () => {
    const [reader, capped] = [await mint("reader", { role: "read-only" }), await mint("capped", { tier: "read-only" })];
    for (const session of ["r", "c"]) await daemon.operator("permission.set_tier", { session, tier: "full-access" });
    expect([await reader.onWrite("r"), await reader.onWrite("r2")]).toEqual(["deny", "deny"]);
    expect([await capped.onWrite("c"), await capped.onWrite("c2")]).toEqual(["ask", "ask"]);
  });

  test("a lowered tier holds from the next call, under any session name, for that token alone", async () => {
    const [lowered, bystander] = [await mint("lowered"), await mint("bystander")];
    expect(await lowered.onWrite("a")).toBe("allow");
    await daemon.operator("permission.set_tier", { session: "a", tier: "read-only" });
    expect([await lowered.onWrite("fresh"), await lowered.onWrite("a"), await bystander.onWrite("b")]).toEqual([
      "ask",
      "ask",
      "allow",
    ]);
    await daemon.operator("permission.set_tier", { session: "a", tier: "workspace-write" });
    expect([await lowered.onWrite("a"), await lowered.onWrite("fresh")]).toEqual(["allow", "allow"]);
  });

  test("a raised tier holds for that session only", async () => {
    const { call } = await mint("raised");
    await daemon.operator("permission.set_tier", { session: "high", tier: "full-access" });
    const on = async (session) =>
      (await call("permission.evaluate", { session, call: write(join(scratch.home, "x")) })).decision;
    expect([await on("high"), await on("plain")]).toEqual(["allow", "ask"]);
  });

  test("a new one brings no new budget", async () => {
    const { call } = await mint("spender");
    writeFileSync(join(scratch.stateDir, "policy.yaml"), "budget: { max_consecutive_auto: 1 }\n");
    const submit = async (session) =>
      (await call("proposal.submit", { session, actions: [write("spent.txt")] })).status;
    const statuses = [await submit("one"), await submit("two")];
    writeFileSync(join(scratch.stateDir, "policy.yaml"), "");
    expect(statuses).toEqual(["done", "pending"]);
  });
});

describe("signing in", () => {
  test("a link works once, sets no cookie, and signing out ends it", async () => {
    const replies = await Promise.all([signIn(daemon.signInUrl), signIn(daemon.signInUrl)]);
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 401]);
    const accepted = replies.find(({ ok }) => ok);
    expect(accepted.headers.has("set-cookie")).toBe(false);
    const browser = rpcClient(daemon.url, (await accepted.json()).token);
    expect(await browser("auth.whoami")).toMatchObject({ kind: "operator", name: expect.stringMatching(/^user:/) });
    await browser("auth.sign_out");
    await expect(browser("ping")).rejects.toMatchObject(UNKNOWN_TOKEN);
  });

  test("the command line prints another, with its QR code", async () => {
    const { stdout } = scratch.sallyport(["token", "link"]);
    expect(stdout).toContain("█");
    expect((await signIn(/http\S+/.exec(stdout)[0])).status).toBe(200);
  });

  test("revoking a token takes its links and browsers with it", async () => {
    const { call } = await mint("leaver", { kind: "operator" });
    const [used, unused] = [await call("auth.link"), await call("auth.link")];
    const { token } = await (await signIn(used.url)).json();
    await daemon.operator("token.revoke", { name: "leaver" });
    expect((await signIn(unused.url)).status).toBe(401);
    await expect(rpcClient(daemon.url, token)("ping")).rejects.toMatchObject(UNKNOWN_TOKEN);
  });
});
