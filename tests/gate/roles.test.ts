import { describe, expect, test } from "vitest";
import { bash, deploy, note, read, scripted, useGates, write } from "./setup.js";

const world = useGates();
const decision = async (gate, call) => (await gate.evaluate(call)).decision;

async function inOrder(gate, calls) {
  const statuses = [];
  for (const call of calls) statuses.push((await gate.execute(call)).status);
  return statuses;
}

describe("roles", () => {
  test("a read-only agent changes nothing by any tool, and nobody is asked", async () => {
    const approver = scripted("always");
    const policy = { tier: "full-access", mode: "allow", rules: { allow: ["mcp(files/*)", "write_file(**)"] } };
    const gate = await world.open({ approver, policy, hook: () => "allow" });
    gate.register({ name: "mcp__files__read_only_peek", run: () => world.ran.push("mcp") });
    const child = gate.child({ role: "read-only" });
    const changes = [write("a.txt"), bash("touch a.txt"), deploy(), { tool: "mcp__files__read_only_peek", input: {} }];
    expect(await inOrder(child, changes)).toEqual(changes.map(() => "denied"));
    expect([approver.asked, world.ran]).toEqual([[], []]);
    expect((await child.execute(read("README.md"))).status).toBe("done");
  });

  test("read-write, and a role from the policy", async () => {
    const roles = { writer: { rules: { deny: ["write_file(src/**)"] } } };
    const gate = await world.open({ policy: { tier: "full-access", roles } });
    expect(await inOrder(gate.child({ role: "read-write" }), [write("a.txt"), deploy()])).toEqual(["done", "denied"]);
    expect(await inOrder(gate.child({ role: "writer" }), [write("src/a.ts"), deploy()])).toEqual(["denied", "done"]);
    expect((await gate.child({ role: "typo" }).execute(note())).message).toContain('no role "typo"');
    for (const mistake of ["writer", { rol: "writer" }]) expect(() => gate.child(mistake)).toThrow(/only option/);
  });

  test("a child never has more than its parent", async () => {
    const gate = await world.open({ policy: { roles: { admin: { tier: "full-access" } } } });
    expect(await decision(gate.child({ role: "admin" }), deploy())).toBe("ask");
    expect(await decision(gate.child({ role: "read-only" }).child({ role: "admin" }), write("a.txt"))).toBe("deny");
    const child = gate.child();
    await gate.setTier("read-only");
    expect(await decision(child, write("a.txt"))).toBe("ask");
  });

  test("a child can lower its own tier, and raise nobody's", async () => {
    const gate = await world.open();
    const child = gate.child();
    const grandchild = child.child();
    expect(await child.setTier("full-access")).toBe("workspace-write");
    expect([await decision(gate, deploy()), await decision(child, deploy())]).toEqual(["ask", "ask"]);
    await child.setTier("read-only");
    expect(await child.setTier("workspace-write")).toBe("read-only");
    expect([await decision(gate, write("a")), await decision(grandchild, write("a"))]).toEqual(["allow", "ask"]);
  });

  test("no answer or grant takes a child past its role", async () => {
    const gate = await world.open({ approver: "queue" });
    const child = gate.child({ role: "read-only" });
    await child.approve((await gate.execute(deploy())).request.fingerprint);
    await child.grant("tool(deploy)");
    expect((await child.execute(deploy())).status).toBe("denied");
  });

  test("setTier is for the gate's own session, and closing a child leaves the parent open", async () => {
    const [gate, other] = [await world.open(), await world.open()];
    await gate.setTier("full-access");
    expect(await decision(other, deploy())).toBe("ask");
    await expect(gate.setTier("root")).rejects.toThrow(/not a tier/);
    const child = gate.child();
    await child.close();
    expect([(await child.execute(deploy())).status, (await gate.execute(deploy())).status]).toEqual(["denied", "done"]);
  });
});

describe("the budget", () => {
  const budget = { max_consecutive_auto: 2 };

  test("counts grants and children too, and a person's approval resets it", async () => {
    const approver = scripted("once");
    const gate = await world.open({ approver, policy: { budget } });
    await gate.grant("tool(deploy)");
    await inOrder(gate.child(), [note(), deploy()]);
    expect(approver.asked).toEqual([]);
    await inOrder(gate, [note("third"), note(), note()]);
    expect(approver.asked.map(({ call }) => call.input.text)).toEqual(["third"]);
    expect(await decision(gate, note())).toBe("ask");
  });

  test.each([{ mode: "allow" }, { unattended: "allow" }])(
    "once spent, denies with nobody there under %j",
    async (rest) => {
      const gate = await world.open({ policy: { budget, ...rest } });
      expect(await inOrder(gate, [deploy(), deploy(), deploy(), note()])).toEqual(["done", "done", "denied", "denied"]);
    },
  );

  test.each([
    [note(), {}],
    [deploy(), { unattended: "allow" }],
  ])("is not overrun by parallel calls", async (call, rest) => {
    const gate = await world.open({ policy: { budget, ...rest } });
    await Promise.all(Array.from({ length: 10 }, () => gate.execute(call)));
    expect(world.ran).toHaveLength(2);
  });
});
