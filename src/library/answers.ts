import { decidedWith, type JudgedCall, requestOf } from "../gate/judged-call.js";
import type { Keeper } from "../gate/keeper.js";
import { Operator } from "../gate/operator.js";
import type { Caller } from "../gate/situation.js";
import { appendEntry } from "../ledger/ledger.js";
import { usage } from "../model/errors.js";
import { RecentMap } from "../model/memory.js";
import type { GrantScope } from "../model/policy.js";
import type { Tier } from "../model/tier.js";
import { type Grant, holdsIn } from "../store/grants.js";
import type { Request } from "../store/requests.js";

export interface ActOptions {
  /** The person, as the ledger should name them. The gate's `agent` unless set. */
  readonly by?: string;
}

export interface ApproveOptions extends ActOptions {
  readonly scope?: GrantScope;
  /** The grant lapses after this long. */
  readonly lifetimeMs?: number;
}

export interface GrantOptions extends ApproveOptions {
  readonly scope?: "session" | "always";
}

export interface RejectOptions extends ActOptions {
  /** What the model is told with each refusal. */
  readonly feedback?: string;
}

const MAX_EVALUATED = 256;

function checked(lifetimeMs: number | undefined): number | undefined {
  if (lifetimeMs === undefined || (Number.isFinite(lifetimeMs) && lifetimeMs > 0))
    return lifetimeMs && Math.ceil(lifetimeMs);
  throw usage("lifetimeMs must be a number above 0.");
}

/** Taken quietly, a misspelt `lifetimeMs` would make a grant last for good. */
function refuseOthers(others: object): void {
  if (Object.keys(others).length > 0) throw usage("The options are an object with scope, lifetimeMs and by.");
}

/** What an application does to one gate's repository and session, for a person. */
export class Answers {
  /** The latest dry evaluations by fingerprint, which can be answered although they are not on the queue. */
  private readonly evaluated = new RecentMap<string, JudgedCall>(MAX_EVALUATED);

  constructor(
    private readonly keeper: Keeper,
    private readonly caller: Caller,
  ) {}

  noteEvaluated(judged: JudgedCall): void {
    const { fingerprint } = judged.verdict;
    this.evaluated.set(fingerprint, judged.facts.approval ? decidedWith(judged, { approval: undefined }) : judged);
  }

  async approve(fingerprint: string, { scope, lifetimeMs, by, ...others }: ApproveOptions): Promise<void> {
    refuseOthers(others);
    const known = this.evaluated.get(fingerprint);
    const unqueued = known && known.verdict.decision !== "deny" ? requestOf(known) : undefined;
    const { session } = this.caller;
    await this.operator(by).approve(fingerprint, { scope, lifetimeMs: checked(lifetimeMs), unqueued, session });
  }

  async reject(fingerprint: string, { feedback, by }: RejectOptions): Promise<void> {
    const known = this.evaluated.get(fingerprint);
    await this.operator(by).reject(fingerprint, { note: feedback, unqueued: known && requestOf(known) });
  }

  async grant(rule: string, { scope = "always", lifetimeMs, by, ...others }: GrantOptions): Promise<Grant> {
    refuseOthers(others);
    if (scope !== "session" && scope !== "always")
      throw usage(`"${scope}" is not a scope here. Use session or always.`);
    const session = scope === "session" ? this.caller.session : undefined;
    return this.operator(by).grant(rule, {
      repository: await this.repository(),
      session,
      lifetimeMs: checked(lifetimeMs),
    });
  }

  async revoke(what: string, { by }: ActOptions): Promise<Grant[]> {
    return this.operator(by).revoke(what, await this.repository());
  }

  async grants(): Promise<Grant[]> {
    const here = await this.repository();
    return (await this.operator().grants()).filter((grant) => holdsIn(grant, here));
  }

  async pending(): Promise<Request[]> {
    const here = await this.repository();
    return (await this.operator().pending()).filter(({ repository }) => repository === here);
  }

  async setSessionTier(tier: Tier, { by }: ActOptions): Promise<void> {
    await this.operator(by).setTier(tier, { repository: await this.repository(), session: this.caller.session });
  }

  /** A child's limit lasts only as long as the child, so the store holds nothing of it but this entry. */
  async recordChildTier(tier: Tier, { by = this.caller.agent }: ActOptions): Promise<void> {
    const about = { by, workspace: await this.repository(), session: this.caller.session };
    await appendEntry(this.keeper.database, { kind: "tier", ...about, detail: { tier, child: true } });
  }

  private operator(by = this.caller.agent): Operator {
    return new Operator(this.keeper.database, by);
  }

  private async repository(): Promise<string> {
    return (await this.keeper.situation(this.caller)).site.repository;
  }
}
