import type { ParsedCall } from "../model/call.js";
import type { Effect } from "../model/effect.js";
import type { AnalysisContext } from "./context.js";

export interface McpCall {
  readonly server: string;
  readonly name: string;
  readonly input: ParsedCall["input"];
}

/** What a call of an MCP tool would do. Its name earns it nothing. */
export function mcpEffects({ server, name }: McpCall, _context: AnalysisContext): Effect[] {
  return [{ kind: "tool", server, name }];
}
