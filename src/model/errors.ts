import { visible } from "./text.js";

export type ErrorCode =
  | "usage"
  | "policy-invalid"
  | "input-invalid"
  | "input-too-large"
  | "not-found"
  | "store-failed"
  | "approver-failed"
  | "sandbox-failed"
  | "settings-invalid"
  | "upstream-failed"
  | "limit-reached";

/** Bad configuration or broken machinery. A denial is a verdict, never one of these. */
export class SallyportError extends Error {
  override readonly name = "SallyportError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** A mistake in how Sallyport was called. The message may quote any text, and is made safe to show. */
export const usage = (message: string): SallyportError => new SallyportError("usage", visible(message));

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The `code` of a system error, such as `ENOENT`. */
export const systemCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | null)?.code;

/** Whether the person can mend it in the command line or the policy. It goes by name, since each bundle has its own class. */
export const isUsersMistake = (error: unknown): boolean =>
  error instanceof Error &&
  error.name === "SallyportError" &&
  ["usage", "policy-invalid"].includes(systemCode(error) ?? "");
