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
import type { Withheld } from "../model/withheld.js";
import type { Grant } from "../store/grants.js";
import type { OutlineStep } from "../store/outlines.js";
import type { Request } from "../store/requests.js";
import type { RepairLine } from "../undo/describe.js";

export type { Decision, Ending, EntryKind, Grant, GrantScope, RepairLine, Requirement, Risk, Tier, Verification };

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
  /** One word for what kind of thing happened. */
  readonly label: string;
  /** One line: the call, or what was done to the gate. */
  readonly summary: string;
  /** More about it. For a question, how it was answered and by whom. */
  readonly remark?: string;
  /** The agent or the person. */
  readonly actor: string;
  /** When it happened, which for a joined machine is before the entry's own time. ISO 8601. */
  readonly time: string;
  /** Absent where the entry is not about a call. */
  readonly outcome?: Outcome;
  readonly entry: Entry;
}

/** The daemon reads a large ledger once, which takes a while. */
interface Hurried {
  /** Answer after about this long, from what has been read by then. */
  readonly withinMs?: number;
}

export interface MaybePartial {
  /** `withinMs` ran out. Ask again for more. */
  readonly partial?: true;
}

export interface HistoryQuery extends Hurried {
  /** Words that the row must all show, in any order and any letter case. */
  readonly text?: string;
  readonly decision?: Decision;
  readonly kind?: EntryKind;
  readonly agent?: string;
  readonly workspace?: string;
  readonly session?: string;
  /** ISO 8601. */
  readonly since?: string;
  readonly until?: string;
  /** The `next` of the page before. */
  readonly before?: number;
  /** 50 unless given, and at most 200. */
  readonly limit?: number;
}

export type Period = "day" | "week" | "month";

export interface HistoryStats extends MaybePartial {
  /** Oldest first, with no gaps: hours for a day, and days otherwise. `start` is ISO 8601. */
  readonly buckets: readonly (Counts & { readonly start: string })[];
  readonly totals: Counts;
  /** The commonest causes of questions, most first. */
  readonly causes: readonly { readonly cause: string; readonly count: number; readonly example: string }[];
}

export interface SessionName {
  readonly workspace: string;
  readonly session: string;
}

export interface SessionRow extends SessionName {
  readonly agent: string;
  /** The times of its first and last calls. */
  readonly first: number;
  readonly last: number;
  readonly calls: number;
}

/** Each list has the most recently active first. */
export interface Overview extends MaybePartial {
  readonly agents: readonly string[];
  readonly workspaces: readonly string[];
  /** At most 200, of the agent and the workspace that were asked for. */
  readonly sessions: readonly SessionRow[];
}

/** A call with its answer and its outcome, or something that a person did about the session. */
export interface Step extends HistoryRow {
  /** The hashes of the entries that may have cleared it, one of which names its undo point. */
  readonly cleared: readonly string[];
  readonly exitCode?: number;
  readonly durationMs?: number;
  readonly withheld: readonly Withheld[];
}

export interface ServerRow {
  readonly id: string;
  readonly command: string;
  readonly startedAt: string;
  readonly ports: readonly number[];
}

export interface Timeline extends MaybePartial {
  /** Newest first. */
  readonly steps: readonly Step[];
  readonly hasEarlier: boolean;
  /** The joined machine that it ran on. Its files and servers are not known here. */
  readonly machine?: string;
  readonly servers: readonly ServerRow[];
}

export interface Changes {
  /** The first 200 of `total`. */
  readonly files: readonly {
    readonly path: string;
    readonly name: string;
    readonly diff: readonly DiffLine[];
    /** It is by now as it was before the session. */
    readonly isUndone: boolean;
  }[];
  readonly total: number;
  /** The undo points of the commands that changed something. */
  readonly commands: readonly string[];
  /** Earlier points of the session are no longer kept. */
  readonly isPruned: boolean;
}

/** The whole session, unless narrowed to one of its `commands` or one file. */
export interface UndoChoice extends SessionName {
  readonly command?: string;
  readonly path?: string;
  /** Also take back what someone else has changed since. */
  readonly force?: boolean;
}

/** How things stand in one repository. Its policy's part is absent on a joined machine, and where there is a `problem`. */
export interface Standing {
  readonly repository: string;
  /**
   * Whom this holds for: all `agents` there on this machine; only calls through the `daemon`, which has a store,
   * policy or role of its own; `none`, as in a home directory; or a joined `machine`, which only grants reach.
   */
  readonly reach: "agents" | "daemon" | "none" | "machine";
  readonly machine?: string;
  readonly tier?: Tier;
  /** A higher tier can be set, and a policy holds it at this one. */
  readonly highestTier?: Tier;
  readonly mode?: Mode;
  readonly policyFiles?: readonly string[];
  /** Why the policy cannot be read. */
  readonly problem?: string;
}

export interface Permissions extends Standing {
  /** Tiers that a person has set, each for a repository or for a session. */
  readonly tiers: readonly { readonly tier: Tier; readonly repository?: string; readonly session?: string }[];
  /** Of every repository. Rejections too, with the scope `rejection`. */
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
/** The daemon's own, unless given. */
type InRepository = { readonly repository?: string };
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
  readonly "permission.list": Method<InRepository, Permissions>;
  /** What `sallyport suggest` proposes from the last 30 days. `failures` of the `count` were failed commands. */
  readonly "permission.suggest": Method<
    InRepository,
    readonly {
      readonly rule: string;
      readonly count: number;
      readonly failures: number;
      readonly examples: readonly string[];
    }[]
  >;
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
  /** Judges a shell command in a repository. It runs and records nothing. */
  readonly "permission.try": Method<
    InRepository & { readonly command: string },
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
  readonly "history.list": Method<
    HistoryQuery,
    MaybePartial & { readonly rows: readonly HistoryRow[]; readonly next?: number }
  >;
  readonly "history.entry": Method<{ readonly seq: number }, HistoryRow | null>;
  readonly "history.overview": Method<Pick<HistoryQuery, "agent" | "workspace" | "withinMs">, Overview>;
  /** `timeZone` is an IANA name, and UTC unless given. */
  readonly "history.stats": Method<Hurried & { readonly period?: Period; readonly timeZone?: string }, HistoryStats>;
  /** It may take a while on a large ledger, during which other calls go on. */
  readonly "history.verify": Method<None, Verification>;
  /** Of the session's last `limit` entries: 200 unless given, and at most 5,000. */
  readonly "session.timeline": Method<SessionName & Hurried & { readonly limit?: number }, Timeline>;
  readonly "session.changes": Method<SessionName, Changes>;
  /** Changes nothing. `isDisputed` says that `force` would take back more. */
  readonly "undo.preview": Method<
    UndoChoice,
    {
      readonly preview: string;
      readonly lines: readonly RepairLine[];
      readonly count: number;
      readonly isDisputed: boolean;
    }
  >;
  /** Refused unless it would do exactly what that preview showed. `kept` is what could not be taken back. */
  readonly "undo.apply": Method<UndoChoice & { readonly preview: string }, { readonly kept: readonly RepairLine[] }>;
  readonly "server.stop": Method<{ readonly id: string }, Done>;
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
