import { resolve } from "node:path";
import * as v from "valibot";
import { stateDirOf } from "../analysis/site.js";
import type { Approver } from "../gate/channels/approver.js";
import { directoryApprover } from "../gate/channels/directory.js";
import { terminalApprover } from "../gate/channels/terminal.js";
import { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import { SallyportError, usage } from "../model/errors.js";
import type { Environment } from "../model/site.js";
import { UNATTENDED } from "../model/tier.js";
import { isDirectory } from "../platform/files.js";
import { randomId } from "../platform/hash.js";
import { compilePolicyObject } from "../policy/load/policy-compiler.js";
import type { PolicyFile } from "../policy/load/schema.js";
import { Gate, type GateSettings } from "./gate.js";

export interface GateOptions extends Omit<GateSettings, "approver"> {
  /** Where the agent starts. The workspace is the repository around it. */
  readonly cwd?: string;
  /** Stands in for `SALLYPORT_HOME`. */
  readonly home?: string;
  /** A trusted layer in place of the workspace's file: an object in that file's shape, or a file's path. */
  readonly policy?: PolicyFile | string;
  /** With none, the policy's `unattended` decides. `directory` lies in `home`, and may be relative to it. */
  readonly approver?: Approver | "terminal" | { readonly directory: string };
  readonly role?: string;
  /** The agent's name in the ledger and in questions. */
  readonly agent?: string;
  /** Gates with the same session share its grants, tier and budget. Each gate has its own unless set. */
  readonly session?: string;
  /** The environment that commands run in, in place of this process's. */
  readonly env?: Environment;
  /** `off` judges and runs as if there were no sandbox. */
  readonly sandbox?: "off";
}

const text = v.optional(v.pipe(v.string(), v.nonEmpty()));
const positive = v.optional(v.pipe(v.number(), v.gtValue(0)));

/** Strict, since a misspelt `policy` or `role` would leave the agent with more than was meant. */
const optionsSchema = v.strictObject({
  cwd: text,
  home: text,
  policy: v.optional(v.unknown()),
  approver: v.optional(v.unknown()),
  approvalTimeoutMs: positive,
  hook: v.optional(v.function()),
  bash: v.optional(v.strictObject({ timeoutMs: positive, maxOutputBytes: positive })),
  role: text,
  agent: text,
  session: text,
  env: v.optional(v.looseObject({})),
  sandbox: v.optional(v.literal("off")),
});

function checkOptions(options: GateOptions): void {
  const [issue] = v.safeParse(optionsSchema, options).issues ?? [];
  if (!issue) return;
  const problem = issue.expected === "never" ? "there is no such option" : issue.message;
  throw usage(`createGate: ${v.getDotPath(issue) ?? "options"}: ${problem}.`);
}

function approverOf(given: GateOptions["approver"], stateDir: string): Approver | undefined {
  if (given === undefined || given === "queue" || typeof given === "function") return given;
  if (given === "terminal") return terminalApprover("terminal");
  if (v.is(v.strictObject({ directory: v.string() }), given)) return directoryApprover(given.directory, stateDir);
  if (v.is(v.strictObject({ unattended: v.picklist(UNATTENDED) }), given)) return { ...given };
  throw new SallyportError(
    "approver-failed",
    `The approver must be a function, "queue", "terminal", { directory } or { unattended: ${UNATTENDED.join(" | ")} }.`,
  );
}

function callerOf(options: GateOptions): Caller {
  const { cwd = ".", home, policy, role, agent = "library", session = `${agent}-${randomId()}` } = options;
  const startDir = resolve(cwd);
  if (!isDirectory(startDir)) {
    throw usage(`createGate: cwd: ${startDir} is not a directory.`);
  }
  return {
    agent,
    session,
    transient: options.session === undefined,
    startDir,
    env: { ...(options.env ?? process.env), ...(home !== undefined && { SALLYPORT_HOME: resolve(home) }) },
    ...(policy !== undefined && { policy: typeof policy === "string" ? resolve(policy) : compilePolicyObject(policy) }),
    ...(role !== undefined && { roles: [role] }),
    ...(options.sandbox === "off" && { sandbox: "none" }),
  };
}

/** Opens a gate. It rejects where the policy, the store or the approver cannot be set up. */
export async function createGate(options: GateOptions = {}): Promise<Gate> {
  checkOptions(options);
  const caller = callerOf(options);
  const keeper = await Keeper.open(stateDirOf(caller.env));
  try {
    await keeper.situation(caller);
    const approver = approverOf(options.approver, keeper.stateDir);
    return Gate.over(keeper, caller, { ...options, approver }, () => keeper.close());
  } catch (error) {
    await keeper.close();
    throw error;
  }
}
