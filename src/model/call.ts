/** A call under Claude Code's tool names, into which every host's calls are translated. */
export interface ToolCall {
  readonly tool: string;
  readonly input: unknown;
  /** The call's own directory. It never moves the workspace. */
  readonly cwd?: string;
}

/** A call that has been read at the edge: deeply frozen, with an object for input and an absolute directory. */
export interface ParsedCall extends ToolCall {
  readonly input: Readonly<Record<string, unknown>>;
  readonly cwd: string;
}

export const LIMITS = {
  /** A shell command, heredocs included. */
  commandBytes: 2 * 1024 * 1024,
  /** A whole call or hook payload, file contents included. */
  callBytes: 32 * 1024 * 1024,
  /** Nesting of shell constructs, and of JSON input. */
  depth: 64,
} as const;
