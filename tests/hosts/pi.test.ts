import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { useHook } from "./harness.js";

const world = useHook("pi");

test("each way in which pi reads a path is judged", async () => {
  for (const path of ["@.env", `file://${world.project}/%2eenv`])
    expect((await world.call(["read", { path }])).exitCode).toBe(2);
});

test("the extension shows a question, blocks on a no, and has a yes recorded", async () => {
  world.sallyport(["init", "pi", "--no-resident"]);
  vi.stubEnv("HOME", world.home);
  const source = readFileSync(world.inHome(".pi/agent/extensions/sallyport.js"), "utf8");
  const handlers = {};
  const extension = await import(`data:text/javascript,${encodeURIComponent(source)}`);
  await extension.default({ on: (event, handler) => Object.assign(handlers, { [event]: handler }) });
  const confirm = vi.fn().mockResolvedValueOnce(false).mockResolvedValueOnce(true);
  const context = { cwd: world.project, hasUI: true, ui: { confirm }, sessionManager: { getSessionId: () => "s" } };
  const event = { toolName: "read", toolCallId: "c", input: { path: ".env" } };

  expect(await handlers.tool_call(event, context)).toMatchObject({ block: true });
  expect(await handlers.tool_call(event, context)).toBeUndefined();
  await handlers.tool_result({ ...event, content: [] }, context);
  expect(confirm).toHaveBeenLastCalledWith("Sallyport", expect.stringContaining(".env"));
  expect(world.ledger().at(-1)).toMatchObject({ kind: "answer", by: "person, in pi's own prompt" });
});
