import type { Editor, MCPServer, Shell } from "@openai/agents";
import { analyseCall } from "../../analysis/tools.js";
import type { DeclaredEffect } from "../declared-effects.js";
import type { Inside } from "../inside.js";
import type { Executor } from "../registry.js";
import { type Declarations, declarationOf, executorsFor, performForeign } from "./foreign-tools.js";

const EXIT_REFUSED = 126;

/** Runs `run` as the tool `name` with these effects. `refused` makes the SDK's own shape of failure. */
async function guarded<Result>(
  inside: Inside,
  { name, input, effects }: { name: string; input: object; effects: readonly DeclaredEffect[] },
  run: () => Promise<Result>,
  refused: (message: string) => Result,
): Promise<Result> {
  const executor = executorsFor(name, { effects: () => effects })(run);
  const result = await performForeign(inside, { tool: name, input }, executor, undefined);
  return result.status === "done" ? (result.output as Result) : refused(result.message);
}

/** The application's own shell runs the commands, so they are judged as unconfined: each alone, and all in a row. */
export const gateShell = (inside: Inside, name: string, shell: Shell): Shell => ({
  run(action) {
    const scripts = new Set([...action.commands, action.commands.join("\n")]);
    const effects = [...scripts].map((command) => ({ kind: "command", command }) as const);
    return guarded(
      inside,
      { name, input: action, effects },
      () => shell.run(action),
      (stderr) => ({
        output: [{ stdout: "", stderr, outcome: { type: "exit" as const, exitCode: EXIT_REFUSED } }],
      }),
    );
  },
});

export function gateEditor(inside: Inside, name: string, editor: Editor): Editor {
  type Result = ReturnType<Editor["createFile"]>;
  const edit = (input: object, effects: readonly DeclaredEffect[], run: () => Result): Result =>
    guarded(inside, { name, input, effects }, run, (output) => ({ status: "failed" as const, output }));
  return {
    createFile: (operation, context) =>
      edit(operation, [{ kind: "write", path: operation.path }], () => editor.createFile(operation, context)),
    deleteFile: (operation, context) =>
      edit(operation, [{ kind: "delete", path: operation.path }], () => editor.deleteFile(operation, context)),
    updateFile(operation, context) {
      const { path, moveTo = path } = operation;
      const effects: DeclaredEffect[] = [
        { kind: "read", path },
        { kind: "write", path },
        { kind: "write", path: moveTo },
      ];
      return edit(operation, effects, () => editor.updateFile(operation, context));
    },
  };
}

/** The same server, with each tool call judged as `mcp__SERVER__TOOL`, so that `mcp(...)` rules hold. */
export function gateServer(inside: Inside, server: MCPServer, declarations: Declarations): MCPServer {
  type Arguments = Parameters<MCPServer["callTool"]>;
  const gated =
    (send: (...given: Arguments) => unknown, refused: (content: object[]) => unknown) =>
    async (...given: Arguments): Promise<unknown> => {
      const [toolName, input, , options] = given;
      const tool = `mcp__${server.name}__${toolName}`;
      const declaration = declarationOf(declarations, tool);
      const run: Executor["run"] = () => send(...given);
      const executor = declaration ? executorsFor(tool, declaration)(run) : { analyse: analyseCall, run };
      const result = await performForeign(inside, { tool, input }, executor, options?.signal);
      return result.status === "done" ? result.output : refused([{ type: "text", text: result.message }]);
    };
  return new Proxy(server, {
    get(target, key) {
      const value = Reflect.get(target, key);
      if (typeof value !== "function") return value;
      const method = value.bind(target);
      if (key === "callTool") return gated(method, (content) => content);
      return key === "callToolResult" ? gated(method, (content) => ({ content, isError: true })) : method;
    },
  });
}
