import { visible } from "../../model/text.js";
import { sha256 } from "../../platform/hash.js";
import type { Grant } from "../../store/grants.js";
import type { OutlineStep } from "../../store/outlines.js";
import { type Asker, REQUEST_LIFETIME_MS } from "../../store/requests.js";
import type { PreviewedRequest } from "../cards.js";
import { accountOf } from "../sessions.js";

/**
 * A joined machine, as the team's daemon knows it. All that it names is put under its token's name, so that no
 * answer to it can hold for another machine, or for a call that the daemon runs itself.
 */
export interface Member {
  readonly name: string;
  /** Random, and made when the machine joined. Several machines may share a token. */
  readonly machine: string;
}

export const teamName = ({ name }: Member, local: string): string => `${name}/${local}`;

export const teamFingerprint = ({ name, machine }: Member, local: string): string =>
  sha256(JSON.stringify([name, machine, local])).slice(0, 32);

const askingSuffix = (member: Member): string => teamFingerprint(member, "asking").slice(0, 16);

export const teamAsking = (member: Member, local: string): string => `${local}${askingSuffix(member)}`;

/** Undefined for an asking that is not this machine's. */
export function localAsking(member: Member, asking: string): string | undefined {
  const suffix = askingSuffix(member);
  return asking.endsWith(suffix) ? asking.slice(0, -suffix.length) : undefined;
}

const repositoryPrefix = ({ name }: Member): string => `${name}:`;

export const teamPath = (member: Member, local: string): string => `${repositoryPrefix(member)}${local}`;

/** The token's name, for a path that `teamPath` made. */
export const machineOf = (path: string): string | undefined => (path.startsWith("/") ? undefined : path.split(":")[0]);

export const teamRequest = (member: Member, request: PreviewedRequest): PreviewedRequest => ({
  ...request,
  fingerprint: teamFingerprint(member, request.fingerprint),
  localFingerprint: request.fingerprint,
  // These are shown as they are, so the machine is not relied on to have made them safe.
  summary: visible(request.summary),
  reasons: request.reasons.map(visible),
  account: accountOf(member),
  agent: teamName(member, request.agent),
  session: teamName(member, request.session),
  workspace: teamPath(member, request.workspace),
  repository: teamPath(member, request.repository),
  proposal: request.proposal && `permission:${teamFingerprint(member, request.proposal)}`,
  asking: teamAsking(member, request.asking),
  list: request.list && teamName(member, `${member.machine}/${request.list}`),
  // The machine's clock may differ.
  created: Date.now(),
  expires: Date.now() + Math.min(request.expires - request.created, REQUEST_LIFETIME_MS),
});

export const teamStep = (member: Member, step: OutlineStep): OutlineStep => ({
  ...step,
  fingerprint: teamFingerprint(member, step.fingerprint),
  summary: visible(step.summary),
});

function localAsker(member: Member, asker: Asker): Asker {
  const local = (name: string): string => name.slice(teamName(member, "").length);
  return {
    ...asker,
    asking: localAsking(member, asker.asking) ?? asker.asking,
    agent: local(asker.agent),
    session: local(asker.session),
    list: asker.list?.split("/").at(-1),
  };
}

/** A team's grant in the machine's own terms, if it is one for that machine. `watched` maps fingerprints back. */
export function localGrant(member: Member, grant: Grant, watched: ReadonlyMap<string, string>): Grant | undefined {
  const isOurs = grant.repository.startsWith(repositoryPrefix(member));
  const repository = isOurs ? grant.repository.slice(repositoryPrefix(member).length) : "";
  if ("fingerprint" in grant) {
    const fingerprint = watched.get(grant.fingerprint);
    const asker = grant.asker && localAsker(member, grant.asker);
    return fingerprint === undefined ? undefined : { ...grant, fingerprint, repository, asker };
  }
  if (!isOurs) return undefined;
  if (grant.scope === "always") return { ...grant, repository };
  const prefix = teamName(member, "");
  return grant.session.startsWith(prefix)
    ? { ...grant, repository, session: grant.session.slice(prefix.length) }
    : undefined;
}
