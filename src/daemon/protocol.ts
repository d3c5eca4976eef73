// The daemon's wire format, as types only, so that the inbox page can import it.
//
// A page signs in by posting the secret of a one-time link (`/#signin=SECRET`) to `/api/session`. It keeps the token
// that comes back in `localStorage`, which belongs to one port. A cookie would also go to every other server on
// localhost, an agent's dev server among them. A browser cannot set a header on a WebSocket, so it offers the
// subprotocols `sallyport` and `bearer.TOKEN` instead.

import type { Entry, EntryKind } from "../ledger/entry.js";
import type { Verification } from "../ledger/verify.js";
import type { ProposalResult } from "../library/results.js";
import type { ToolCall } from "../model/call.js";
import type { Ending } from "../model/ending.js";
import type { Decision, GrantScope } from "../model/policy.js";
import type { Question } from "../model/question.js";
import type { Mode, Requirement, Tier } from "../model/tier.js";
import type { Risk, Verdict } from "../model/verdict.js";
import type { Grant } from "../store/grants.js";
import type { OutlineStep } from "../store/outlines.js";
import type { Request } from "../store/requests.js";

export type { Decision, Ending, EntryKind, Grant, GrantScope, Requirement, Risk, Tier, Verification };

/** `POST /api/session`. A link that is used up or too old gets status 401 and a `Failure`. */
export interface SignIn {
  readonly params: { readonly secret: string };
  readonly result: { readonly token: string; readonly name: string };
}

/** `DELETE /api/session` revokes a token, given its id and its SHA-256. A browser keeps only these once it signs out. */
export interface SignOut {
  readonly id: string;
  readonly hash: string;
}

/** The body of every HTTP error outside `/rpc`. */
export interface Failure {
  readonly error: { readonly code: string; readonly message: string };
}

/** A WebSocket closes with this code when its token is revoked or lapses. Connecting again will not help. */
export type SignedOutCode = 4401;

export type TokenKind = "agent" | "operator";

export interface TokenTerms {
  readonly name: string;
  readonly kind: TokenKind;
  /** Narrows every session of the token. Above the role's tier is deny. */
  readonly role?: string;
  /** Caps every session of the token. Above it is ask. */
  readonly tier?: Tier;
}

export interface TokenInfo extends TokenTerms {
  readonly id: string;
  readonly by: string;
  /** Milliseconds since 1970, as are all times that are numbers. */
  readonly created: number;
  readonly expires?: number;
}

export interface DiffLine {
  /** `note` stands for lines that are left out, or names the next file. */
  readonly kind: "same" | "added" | "removed" | "note";
  readonly text: string;
  /** Its number in the file: before the change for a removed line, and otherwise after it. */
  readonly line?: number;
}

export interface CardEffect {
  /** In plain words. */
  readonly text: string;
  /** For a discard, the files that would be lost. */
  readonly files?: readonly string[];
  /** How many there are, where `files` names only the first. */
  readonly total?: number;
}

/** What can be worked out only on the machine where the files are. */
export interface Preview {
  readonly effects: readonly CardEffect[];
  readonly diff?: readonly DiffLine[];
}

/** All text is redacted. It is still an agent's: show it as text, through `visible`. */
export interface CardCall extends Preview {
  readonly fingerprint: string;
  readonly tool: string;
  /** One line. */
  readonly summary: string;
  /** The whole command, or the tool's input as JSON. Absent where the diff says it all. */
  readonly text?: string;
  readonly cwd?: string;
  readonly question?: Question;
  readonly risk: Risk;
  readonly required: Requirement;
  readonly granted: Tier;
  /** The deciding ones first. */
  readonly reasons: readonly string[];
  /** What "session" and "always" would save. With none, they act as "once". */
  readonly rules: readonly string[];
  /** Whether those rules stop this call from asking again. */
  readonly rulesSuffice: boolean;
}

/** One action of a proposal: a run of one of the card's `calls`, by its index, or one that the answer is not about. */
export type CardStep =
  | { readonly call: number }
  | (Pick<CardCall, "tool" | "summary" | "text" | "cwd"> & {
      /** It needs an approval too, which has been given or is asked for by itself. */
      readonly asks: boolean;
    });

/** One waiting call, or all the waiting calls of one proposal. */
export interface Card {
  /** The asking's id. */
  readonly id: string;
  /** Changes when some of its calls have been answered elsewhere. An answer to an earlier revision is refused. */
  readonly revision: string;
  readonly proposal: boolean;
  readonly agent: string;
  readonly session: string;
  /** The workspace's path. */
  readonly project: string;
  readonly created: number;
  /** The deadline, after which no answer is taken. */
  readonly expires: number;
  /** The agent waits for the answer. Otherwise it was refused for now, and is to make the call again. */
  readonly waits: boolean;
  /** The highest of the calls'. */
  readonly risk: Risk;
  readonly calls: readonly CardCall[];
  /** The whole proposal in order, where it has more than one action. */
  readonly steps?: readonly CardStep[];
}

export type Outcome = "allowed" | "contained" | "asked" | "denied";
export type Counts = Readonly<Record<Outcome, number>>;

export interface HistoryRow {
  /** One line: the call, or what was done to the gate. */
  readonly summary: string;
  /** Absent where the entry is not about a call. */
  readonly outcome?: Outcome;
  readonly entry: Entry;
}

export interface HistoryQuery {
  readonly text?: string;
  readonly decision?: Decision;
  readonly kind?: EntryKind;
  readonly agent?: string;
  /** The `next` of the page before. */
  readonly before?: number;
  /** 50 unless given, and at most 200. */
  readonly limit?: number;
}

export type Period = "day" | "week" | "month";

export interface HistoryStats {
  /** Oldest first, with no gaps: hours for a day, and days (in UTC) otherwise. `start` is ISO 8601. */
  readonly buckets: readonly (Counts & { readonly start: string })[];
  readonly totals: Counts;
  /** The commonest causes of questions, most first. */
  readonly causes: readonly { readonly cause: string; readonly count: number; readonly example: string }[];
}

export interface Permissions {
  /** The repository that the daemon was started for, and its tier and mode as they are now. */
  readonly repository: string;
  readonly tier: Tier;
  readonly mode: Mode;
  /** The policy files in force there. */
  readonly policyFiles: readonly string[];
  /** Tiers that a person has set, each for a repository or for a session. */
  readonly tiers: readonly { readonly tier: Tier; readonly repository?: string; readonly session?: string }[];
  /** Rejections too, with the scope `rejection`. */
  readonly grants: readonly Grant[];
}

export interface ToolRow {
  readonly name: string;
  readonly kind: "program" | "mcp";
  /** What it can do, in a few words. */
  readonly about: string;
  readonly required: Requirement;
}

/** A joined machine's side of one exchange. Fingerprints, sessions and repositories are its own. */
export interface TeamReport {
  readonly machine: string;
  /** All the requests of each asking. Of a proposal's, the first carries its `steps`. */
  readonly raised: readonly (Request & { readonly preview: Preview; readonly steps?: readonly OutlineStep[] })[];
  readonly withdrawn: readonly { readonly asking: string; readonly why: Ending["why"] }[];
  /** The calls whose answers it wants. */
  readonly watched: readonly string[];
  /** Each "once" that it has used. */
  readonly spent: readonly { readonly id: string; readonly created: number }[];
}

export interface TeamState {
  /** The bytes of the team's policy file, in base64. */
  readonly policy: string;
  readonly name: string;
  readonly role?: string;
  readonly tier?: Tier;
  readonly grants: readonly Grant[];
  /** Those of its askings that still wait. */
  readonly waiting: readonly string[];
  /** Why the raised requests were not taken, if they were not. */
  readonly refused?: string;
}

interface Method<Params, Result> {
  readonly params: Params;
  readonly result: Result;
}

type None = object;
type Done = { readonly ok: true };

export interface AgentMethods {
  /** Does nothing. */
  readonly ping: Method<None, Done>;
  readonly "auth.whoami": Method<None, TokenInfo & { readonly version: string }>;
  readonly "permission.evaluate": Method<{ readonly session: string; readonly call: ToolCall }, Verdict>;
  /** With `waitMs`, a held proposal waits for its answer. */
  readonly "proposal.submit": Method<
    { readonly session: string; readonly actions: readonly ToolCall[]; readonly waitMs?: number },
    ProposalResult
  >;
  readonly "team.sync": Method<TeamReport, TeamState>;
  /** `delivered` is the `seq` of the machine's last entry that the team's ledger holds. */
  readonly "team.forward": Method<
    { readonly machine: string; readonly entries: readonly Entry[] },
    { readonly delivered: number }
  >;
}

export interface OperatorMethods {
  readonly "permission.pending": Method<None, readonly Request[]>;
  readonly "permission.approve": Method<
    { readonly fingerprint: string; readonly scope?: GrantScope },
    Done & { readonly grants: readonly Grant[] }
  >;
  readonly "permission.reject": Method<{ readonly fingerprint: string; readonly note?: string }, Done>;
  /** For a session, or else a repository (the daemon's, unless given). `null` goes back to the policy's tier. */
  readonly "permission.set_tier": Method<
    { readonly tier: Tier | null; readonly session?: string; readonly repository?: string },
    Done
  >;
  readonly "permission.list": Method<None, Permissions>;
  readonly "permission.grant": Method<
    {
      readonly rule: string;
      readonly scope?: "session" | "always";
      readonly session?: string;
      readonly repository?: string;
      readonly lifetimeMs?: number;
    },
    Grant
  >;
  /** `id` may also be a fingerprint, or a rule in the daemon's repository. */
  readonly "permission.revoke": Method<{ readonly id: string }, { readonly revoked: readonly Grant[] }>;
  /** Judges a shell command in the daemon's workspace. It runs and records nothing. */
  readonly "permission.try": Method<
    { readonly command: string },
    { readonly outcome: Outcome; readonly risk: Risk; readonly reasons: readonly string[] } & Preview
  >;
  /** Oldest first. */
  readonly "inbox.cards": Method<None, readonly Card[]>;
  readonly "inbox.answer": Method<
    { readonly id: string; readonly revision: string; readonly answer: GrantScope | "reject"; readonly note?: string },
    Done
  >;
  /** Why a card has gone. Null while it waits, and from a day after it went. */
  readonly "inbox.ending": Method<{ readonly id: string }, Ending | null>;
  /** Newest first. `next` is absent on the last page. */
  readonly "history.list": Method<HistoryQuery, { readonly rows: readonly HistoryRow[]; readonly next?: number }>;
  readonly "history.stats": Method<{ readonly period?: Period }, HistoryStats>;
  /** It may take a while on a large ledger, during which other calls go on. */
  readonly "history.verify": Method<None, Verification>;
  readonly "tools.list": Method<None, readonly ToolRow[]>;
  readonly "token.create": Method<
    TokenTerms & { readonly lifetimeMs?: number },
    TokenInfo & { readonly token: string }
  >;
  readonly "token.list": Method<None, readonly TokenInfo[]>;
  /** By name or by id. */
  readonly "token.revoke": Method<{ readonly name: string }, { readonly revoked: readonly TokenInfo[] }>;
  /** A new one-time link, as for a phone. */
  readonly "auth.link": Method<None, { readonly url: string }>;
  /** Revokes the token that calls it. */
  readonly "auth.sign_out": Method<None, Done>;
}

export type Methods = AgentMethods & OperatorMethods;
export type ParamsOf<Name extends keyof Methods> = Methods[Name]["params"];
export type ResultOf<Name extends keyof Methods> = Methods[Name]["result"];

/** Sent over WebSocket only. An agent's token hears only of its own sessions. */
export interface Notifications {
  readonly "permission.requested": Request;
  readonly "permission.settled": {
    readonly fingerprint: string;
    readonly session: string;
    /** `withdrawn` where it left the queue unanswered: it lapsed, or no longer asks. */
    readonly outcome: "approved" | "denied" | "withdrawn";
    readonly by?: string;
  };
  /** To operators: requests, grants or tiers may have changed. Load again what is on show. */
  readonly "state.changed": None;
}
