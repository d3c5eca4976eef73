import type { Policy } from "../model/policy.js";
import type { Environment, Site } from "../model/site.js";

/** Everything outside a call that its effects depend on. Analysis reads no `process.env` or `process.cwd()`. */
export interface AnalysisContext {
  readonly site: Site;
  /** For its program specs, and for the files that its rules guard. */
  readonly policy: Policy;
  /** The environment that the call would run in. */
  readonly env: Environment;
  readonly cwd: string;
}
