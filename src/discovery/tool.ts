import type { Requirement } from "../model/tier.js";

export type Capability =
  | "read files"
  | "write files"
  | "read a service"
  | "run code"
  | "fetch"
  | "send"
  | "change a service"
  | "show secrets"
  | "call tools";

/** A program on `PATH` or a configured MCP server, as far as can be told without running it. */
export interface DiscoveredTool {
  readonly kind: "program" | "mcp";
  readonly name: string;
  /** Empty for a program that has no spec. */
  readonly summary: string;
  readonly can: readonly Capability[];
  /** What the most demanding of its uses needs with no sandbox. Milder uses need less. */
  readonly tier: Requirement;
  /** The program's file, or the settings file that names the server. */
  readonly source: string;
  /** Its subcommands, or the tools that a server is known to have. */
  readonly offers?: readonly string[];
}
