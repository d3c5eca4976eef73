import type { TeamRequest } from "../gate/team.js";
import type { ToolCall } from "../model/call.js";
import type { Effect } from "../model/effect.js";
import { asObject } from "../model/json.js";
import type { Site } from "../model/site.js";
import type { Risk } from "../model/verdict.js";
import { sha256 } from "../platform/hash.js";
import { describeEffect } from "../policy/describe.js";
import { shortPath } from "../policy/places.js";
import { type Outline, type Outlined, runsOf } from "../store/outlines.js";
import type { Request } from "../store/requests.js";
import { diffOf } from "./diff.js";
import type { Card, CardCall, CardEffect, CardStep, Preview } from "./protocol.js";

/** A joined machine sends the preview along, since the files are there. */
export type PreviewedRequest = TeamRequest & { readonly preview?: Preview };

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
  const { call, summary, risk, required, granted, reasons, rules, rulesSuffice } = request;
  const preview = request.preview ?? previewOf(here, request);
  const shown = { tool: call.tool, cwd: call.cwd, summary, text: preview.diff ? undefined : textOf(call) };
  return { fingerprint, ...shown, ...preview, risk, required, granted, reasons, rules, rulesSuffice };
}

/** A joined machine writes its own outlines, so one that would keep a waiting call off the card is not used. */
function stepsOf({ steps }: Outline, group: readonly Request[]): CardStep[] | undefined {
  const waiting = group.map(({ fingerprint }) => fingerprint);
  const asking = new Set(steps.filter(({ asks }) => asks).map(({ fingerprint }) => fingerprint));
  if (steps.length < 2 || !waiting.every((fingerprint) => asking.has(fingerprint))) return undefined;
  return steps.map(({ fingerprint, summary, call, asks }) =>
    asks && waiting.includes(fingerprint)
      ? { call: waiting.indexOf(fingerprint) }
      : { tool: call?.tool ?? "", summary, text: call && textOf(call), cwd: call?.cwd, asks },
  );
}

/** How many runs of each of its calls a card shows. */
export function runsShown(group: readonly Outlined[]): number[] {
  const outline = group[0]?.outline;
  const isShown = outline && stepsOf(outline, group);
  return group.map(({ fingerprint }) => (isShown ? runsOf(fingerprint, outline) : 1));
}

export const cardIdOf = ({ proposal, fingerprint }: Request): string =>
  proposal === undefined ? fingerprint : `proposal-${sha256(proposal).slice(0, 32)}`;

/** Covers all that an approval would hold for. */
export const revisionOf = (requests: readonly Outlined[]): string =>
  sha256(
    requests
      .map(({ fingerprint, asked, rules, repository }) => JSON.stringify([fingerprint, asked, rules, repository]))
      .sort()
      .concat(requests[0]?.outline?.digest ?? [])
      .join(),
  ).slice(0, 16);

/** One card for each call, or for each proposal, in the order of `requests`. */
export function cardsOf(here: Site, requests: readonly Outlined[]): Card[] {
  const groups = new Map<string, [Outlined, ...Outlined[]]>();
  for (const request of requests) {
    const id = cardIdOf(request);
    const earlier = groups.get(id);
    groups.set(id, earlier ? [...earlier, request] : [request]);
  }
  return [...groups].map(([id, group]) => {
    const [{ agent, session, workspace, created, outline }] = group;
    return {
      id,
      revision: revisionOf(group),
      proposal: group.length > 1,
      agent,
      session,
      project: workspace,
      created,
      risk: HIGHEST_FIRST.find((risk) => group.some((request) => request.risk === risk)) ?? "high",
      calls: group.map((request) => callOf(here, request)),
      steps: outline && stepsOf(outline, group),
    };
  });
}
