import type { ToolCall } from "../model/call.js";
import type { Effect } from "../model/effect.js";
import { asObject } from "../model/json.js";
import type { Site } from "../model/site.js";
import type { Risk } from "../model/verdict.js";
import { sha256 } from "../platform/hash.js";
import { describeEffect } from "../policy/describe.js";
import { shortPath } from "../policy/places.js";
import type { Sql } from "../store/database.js";
import { type Outline, outlineOf } from "../store/outlines.js";
import { byAsking, type Request } from "../store/requests.js";
import { diffOf } from "./diffs/call.js";
import type { Card, CardCall, CardEffect, CardStep, Preview } from "./protocol.js";

/** A joined machine sends the preview along, since the files are there. */
export type PreviewedRequest = Request & { readonly preview?: Preview };

const HIGHEST_FIRST: readonly Risk[] = ["high", "medium", "low"];

/** Effects in plain words. That a command is called goes without saying, unless nothing else happens. */
export function describeEffects(site: Site, effects: readonly Effect[]): CardEffect[] {
  const telling = effects.filter(({ kind }) => kind !== "invoke" && kind !== "none");
  const described = (telling.length > 0 ? telling : effects).map(
    (effect): CardEffect =>
      effect.kind === "discard"
        ? {
            text: describeEffect(site, { ...effect, files: [] }),
            files: effect.files.map((file) => shortPath(site, file)),
            total: effect.total,
          }
        : { text: describeEffect(site, effect) },
  );
  return [...new Map(described.map((effect) => [JSON.stringify(effect), effect])).values()];
}

/** `here` is any site on this machine. Paths are shown relative to the request's own workspace. */
export function previewOf(here: Site, request: Request): Preview {
  const { workspace } = request;
  const site = {
    ...here,
    root: workspace,
    workspaces: workspace === here.home || workspace === "/" ? [] : [workspace],
  };
  return { effects: describeEffects(site, request.effects), diff: diffOf(site, request) };
}

/** Never cut, or padding could hide a command's tail from the person who approves it. */
function textOf(call: ToolCall): string {
  const { command } = asObject(call.input);
  return call.tool === "Bash" && typeof command === "string" ? command : JSON.stringify(call.input, null, 2);
}

function callOf(here: Site, request: PreviewedRequest): CardCall {
  const fingerprint = request.localFingerprint ?? request.fingerprint;
  const { call, summary, question, risk, required, granted, reasons, rules, rulesSuffice } = request;
  const preview = request.preview ?? previewOf(here, request);
  const shown = { tool: call.tool, cwd: call.cwd, summary, text: preview.diff ? undefined : textOf(call) };
  return { fingerprint, ...shown, ...preview, question, risk, required, granted, reasons, rules, rulesSuffice };
}

function stepsOf(steps: Outline, group: readonly Request[]): CardStep[] | undefined {
  const waiting = group.map(({ fingerprint }) => fingerprint);
  if (steps.length < 2) return undefined;
  return steps.map(({ fingerprint, summary, call, asks }) =>
    asks && waiting.includes(fingerprint)
      ? { call: waiting.indexOf(fingerprint) }
      : { tool: call?.tool ?? "", summary, text: call && textOf(call), cwd: call?.cwd, asks },
  );
}

/** Changes when some of an asking's calls have been answered. */
export const revisionOf = (requests: readonly Request[]): string =>
  sha256(requests.map(({ fingerprint, runs }) => `${fingerprint} ${runs}`).join()).slice(0, 16);

/** One card for each asking, in the order of `requests`. */
export async function cardsOf(sql: Sql, here: Site, requests: readonly Request[]): Promise<Card[]> {
  const cards: Card[] = [];
  for (const group of byAsking(requests)) {
    const [{ asking, agent, session, workspace, created, expires, waits = false, proposal }] = group;
    const outline = proposal === undefined ? undefined : await outlineOf(sql, asking);
    cards.push({
      id: asking,
      revision: revisionOf(group),
      proposal: group.length > 1,
      agent,
      session,
      project: workspace,
      created,
      expires,
      waits,
      risk: HIGHEST_FIRST.find((risk) => group.some((request) => request.risk === risk)) ?? "high",
      calls: group.map((request) => callOf(here, request)),
      steps: outline && stepsOf(outline, group),
    });
  }
  return cards;
}
