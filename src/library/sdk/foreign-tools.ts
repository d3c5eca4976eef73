import type { ToolCall } from "../../model/call.js";
import { visible } from "../../model/text.js";
import type { Inside } from "../inside.js";
import { type Declaration, type Executor, judgedBy } from "../registry.js";
import type { Done } from "../results.js";

/**
 * What each of an SDK's tools does, by name. One that is left out needs `full-access`. `registered` runs the gate's
 * own tool of that name, such as `Bash`, in place of the SDK's.
 */
export type Declarations = Readonly<Record<string, Declaration | "registered">>;

export const declarationOf = (declarations: Declarations, name: string): Declarations[string] | undefined =>
  Object.hasOwn(declarations, name) ? declarations[name] : undefined;

/** Says that calls of a tool will not pass through the gate. */
export function warnInactive(name: string, why: string): void {
  const message = visible(`Sallyport is INACTIVE for ${name}: ${why}. Its calls are neither judged nor recorded.`);
  process.emitWarning(message, { code: "SALLYPORT_INACTIVE" });
}

/** An executor for a tool that an SDK holds, given how to run this one call. Undefined for a `registered` one. */
export type ExecutorFor = (run?: Executor["run"]) => Executor | undefined;

export function executorsFor(name: string, declaration: Declarations[string] = {}): ExecutorFor {
  if (declaration === "registered") return () => undefined;
  const judged = judgedBy(name, declaration);
  return (run = () => undefined) => ({ ...judged, run });
}

/** Runs a call through the gate. What the tool itself throws is thrown as it is, for the SDK to handle as usual. */
export async function performForeign(
  inside: Inside,
  call: ToolCall,
  executor: Executor | undefined,
  signal: AbortSignal | undefined,
): Promise<Done | { readonly status: "refused"; readonly message: string }> {
  let thrown: { readonly error: unknown } | undefined;
  const watched: Executor | undefined = executor && {
    ...executor,
    async run(clearance, aborted) {
      try {
        // An SDK's parsed input may hold more than JSON, so its tool gets the original, while that is what was judged.
        if (
          typeof call.input === "object" &&
          JSON.stringify(call.input ?? {}) !== JSON.stringify(clearance.call.input)
        ) {
          throw new Error("The call's input has changed since it was judged.");
        }
        return await executor.run(clearance, aborted);
      } catch (error) {
        thrown = { error };
        throw error;
      }
    },
  };
  const result = await inside.perform(call, watched, signal);
  if (thrown) throw thrown.error;
  return result.status === "done" ? result : { status: "refused", message: result.message };
}
