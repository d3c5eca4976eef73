import * as v from "valibot";
import type { Effect } from "../../model/effect.js";
import { ENDINGS } from "../../model/ending.js";
import { TIERS } from "../../model/tier.js";
import { MAX_PENDING } from "../../store/requests.js";
import type { Daemon } from "../daemon.js";
import type { Handlers } from "../rpc.js";
import { acceptEntries } from "../team/accept-entries.js";
import { acceptReport } from "../team/accept-report.js";
import { decision, entryKind, text, tier, whole } from "./fields.js";

const machine = v.pipe(v.string(), v.regex(/^[\da-f]{32}$/));
const fingerprint = machine;
const asking = v.pipe(v.string(), v.regex(/^q[\da-f]{12}$/));
const flag = v.optional(v.boolean());
const count = whole(0, Number.MAX_SAFE_INTEGER);
const texts = v.array(v.string());
const words = v.optional(v.string());
const risk = v.picklist(["low", "medium", "high"]);
const required = v.picklist([...TIERS, "person"]);
const call = v.object({ tool: v.string(), input: v.unknown(), cwd: words });

/** The daemon only keeps a machine's effects. What it shows comes from the preview and the reasons. */
const effects = v.array(v.custom<Effect>((effect) => v.is(v.object({ kind: v.string() }), effect)));

const preview = v.object({
  effects: v.array(v.object({ text: v.string(), files: v.optional(texts), total: v.optional(count) })),
  diff: v.optional(
    v.array(
      v.object({ kind: v.picklist(["same", "added", "removed", "note"]), text: v.string(), line: v.optional(count) }),
    ),
  ),
});

const request = v.object({
  fingerprint,
  required,
  granted: tier,
  call,
  summary: v.string(),
  question: v.optional(v.object({ says: v.string(), loses: texts })),
  risk,
  effects,
  reasons: texts,
  rules: texts,
  rulesSuffice: v.boolean(),
  asked: texts,
  agent: v.string(),
  session: v.string(),
  workspace: v.string(),
  repository: v.string(),
  proposal: words,
  asking,
  list: words,
  waits: flag,
  transient: flag,
  runs: whole(1, MAX_PENDING),
  created: count,
  expires: count,
  preview,
  steps: v.optional(v.array(v.object({ fingerprint, summary: v.string(), call: v.optional(call), asks: v.boolean() }))),
});

const standing = v.object({
  checkouts: texts,
  addedDirs: v.optional(texts),
  tier: v.optional(tier),
  tierCap: v.optional(tier),
  policy: v.optional(v.union([v.string(), v.literal(true)])),
});

const entry = v.object({
  seq: count,
  time: text(40),
  prev: text(64),
  hash: text(64),
  kind: entryKind,
  by: v.string(),
  decision: v.optional(decision),
  agent: words,
  session: words,
  workspace: words,
  fingerprint: words,
  call: v.optional(call),
  effects: v.optional(effects),
  verdict: v.optional(v.object({ decision, contained: v.boolean(), risk, required, reasons: texts })),
  judged: v.optional(v.looseObject({ sandbox: v.picklist(["own", "host", "none"]), standing: v.optional(standing) })),
  detail: v.optional(v.record(v.string(), v.unknown())),
  of: words,
  exitCode: v.optional(v.number()),
  durationMs: v.optional(v.number()),
  withheld: v.optional(v.array(v.object({ what: v.string(), rules: texts, advice: words }))),
  point: words,
});

/** What a joined machine's courier calls. */
export const teamMethods = (daemon: Daemon): Handlers<"team.sync" | "team.forward"> => ({
  "team.sync": {
    params: v.object({
      machine,
      raised: v.array(request),
      withdrawn: v.array(v.object({ asking, why: v.picklist(ENDINGS) })),
      watched: v.array(fingerprint),
      spent: v.array(v.object({ id: v.string(), created: count })),
    }),
    run: (report, { token }) => acceptReport(daemon, token, report),
  },
  "team.forward": {
    params: v.object({ machine, entries: v.pipe(v.array(entry), v.maxLength(1000)) }),
    run: async ({ machine, entries }, { token }) => ({
      delivered: await acceptEntries(daemon.keeper.database, { name: token.name, machine }, entries),
    }),
  },
});
