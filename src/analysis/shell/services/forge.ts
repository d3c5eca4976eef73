// Which repository a command of gh or glab changes, and in what way.
import { hasOption, type Invocation, valuesOf } from "../../../programs/invocation.js";
import { isGraphql, mutationsOf } from "../../../programs/readers/api.js";
import { addressOf, repositoryHere } from "./push.js";
import { type Change, isRedirected, optionText, type Resolver, type Surroundings, UNKNOWN } from "./surroundings.js";

const DISCUSSION = "pull-requests-and-issues";
const DISCUSSING =
  /^(?:pr|mr|issue) (?:create|edit|update|comment|note|review|close|reopen|ready|lock|unlock|pin|unpin)$/;
const IN_REPOSITORY = /^(?:pr|mr|issue|run|workflow|release|label|cache|ci|api)\b/;
const DISCUSSION_PATH =
  /^(?:pulls|issues|merge_requests)(?:\/(?:comments\/)?[^/]+(?:\/(?:comments|replies|reviews|reactions|labels|assignees|requested_reviewers|sub_issues|lock|notes|discussions)(?:\/[^/]+)?(?:\/(?:replies|notes))?)?)?$/;
const DISCUSSION_MUTATION =
  /^(?:add(?:Comment|Reaction|LabelsToLabelable|AssigneesToAssignable|SubIssue|PullRequestReview\w*)|(?:create|update|close|reopen)(?:Issue|PullRequest)|update(?:IssueComment|PullRequestReview(?:Comment)?)|(?:un)?resolveReviewThread|(?:un)?minimizeComment|remove(?:Reaction|LabelsFromLabelable)|submitPullRequestReview|requestReviews|markPullRequestReadyForReview|convertPullRequestToDraft|createNote|updateNote|discussionToggleResolve)$/;

const VERBS: Readonly<Record<string, string>> = {
  create: "Open",
  comment: "Comment on",
  note: "Comment on",
  ready: "Mark as ready",
};
const NOUNS: Readonly<Record<string, string>> = { pr: "pull request", mr: "merge request", issue: "issue" };

/** The remote that gh itself would take: the one that was chosen, or else by name. */
function ownRepository(call: Invocation, here: Surroundings): string | undefined {
  const repository = repositoryHere(here, { ...call, options: [] });
  const settings = repository?.git?.settings(/^remote\..*\.(?:url|gh-resolved)$/, /remote/i) ?? [];
  const chosen = settings.find(({ key }) => key.endsWith(".gh-resolved"));
  if (chosen && chosen.value !== "base") return chosen.value;
  const keys = [
    chosen?.key.replace(/gh-resolved$/, "url"),
    ...["upstream", "github", "origin"].map((name) => `remote.${name}.url`),
  ];
  const url = keys.flatMap((key) => settings.find((each) => each.key === key) ?? [])[0] ?? settings[0];
  return url && addressOf(url.value).replace(/^[^/]*\//, "");
}

function repositoryOf(call: Invocation, here: Surroundings): string | undefined {
  const [subject] = call.subcommand[0] === "api" ? [] : call.operands;
  if (call.operands.some((word) => word.kind !== "known" && !(word.kind === "unknown" && word.token))) return undefined;
  const urls = call.operands.filter(({ text }) => text.includes("://"));
  if (subject && urls.length > 0) {
    const named = urls.map(({ text }) => addressOf(text).replace(/\/(?:-\/.*|(?:pull|issues)\/\d+.*)$/, ""));
    return new Set(named).size === 1 ? named[0] : undefined;
  }
  const named = optionText(call, "--repo") ?? here.variable("GH_REPO");
  return named === UNKNOWN ? undefined : named === undefined ? ownRepository(call, here) : addressOf(named);
}

const canonical = (repository: string | undefined): string | undefined =>
  repository?.toLowerCase().replace(/^git(?:hub|lab)\.com\//, "");

/** An approval may let a change be merged, and GitLab carries out `/merge` in a comment. */
const approves = (call: Invocation): boolean =>
  hasOption(call, "--approve") ||
  call.argv.some(({ text }) =>
    /\bevent\W{1,4}APPROVE|^\w+=APPROVE$|(?:^|=)\/(?:merge|approve|move|clone)\b/m.test(text),
  );

function changeOfRequest(call: Invocation, here: Surroundings): Change {
  const endpoint = call.operands[0]?.text.replace(/^(?:https:\/\/api\.github\.com)?\/?/, "") ?? "";
  if (endpoint.includes("://")) return {};
  if (isGraphql(call)) {
    const [own, mutations] = [canonical(repositoryOf(call, here)), mutationsOf(call)];
    if (own === undefined || mutations === undefined) return {};
    const isDiscussion = mutations.every((name) => DISCUSSION_MUTATION.test(name)) && !approves(call);
    const name = isDiscussion ? [DISCUSSION] : ["graphql", ...mutations, ...(approves(call) ? ["approve"] : [])];
    return { name: [own, ...name], says: `Call ${mutations.join(" and ")} through the GraphQL API` };
  }
  const method = valuesOf(call, "--method").at(-1)?.text.toUpperCase() ?? "POST";
  const [, owned, path = ""] = /^(?:repos\/([^/]+\/[^/?]+)|projects\/[^/?]+)\/?([^?]*)/.exec(endpoint) ?? [];
  const named = owned ?? /^projects\/([^/?]+)/.exec(endpoint)?.[1]?.replace(/%2f/gi, "/");
  const isOwn = /^(?:\{owner\}\/\{repo\}|:owner\/:repo|:id|:fullpath)$/.test(named ?? "");
  const repository = named === undefined ? "account" : canonical(isOwn ? repositoryOf(call, here) : named);
  if (repository === undefined || /[{$:]/.test(repository)) return {};
  const place = (named === undefined ? endpoint : path).replace(/\?.*|\/+$/, "");
  const hidesVerdict = /\/reviews$/.test(place) && hasOption(call, "--input") && approvesInBody(call, here);
  const isDiscussion = DISCUSSION_PATH.test(place) && !approves(call) && !hidesVerdict;
  const kind = place.replace(/(?<=\/)\d+(?=\/|$)/g, "N") || "settings";
  return {
    name: [repository, ...(isDiscussion ? [DISCUSSION] : ["api", method, kind])],
    says: `Send a ${method} request to ${endpoint}`,
  };
}

function approvesInBody(call: Invocation, here: Surroundings): boolean {
  const bodies = valuesOf(call, "--input").map((word) => here.file(word));
  return bodies.some((body) => body === UNKNOWN || /APPROVE|\\u00[45]/.test(body ?? ""));
}

function sentenceOf(call: Invocation, repository: string): string | undefined {
  const [group = "", verb = ""] = call.subcommand;
  const noun = NOUNS[group];
  if (!noun || verb === "") return undefined;
  const action = VERBS[verb] ?? `${verb.charAt(0).toUpperCase()}${verb.slice(1)}`;
  const which = call.operands[0] ? `${noun} ${call.operands[0].text}` : `this branch's ${noun}`;
  return `${action} ${verb === "create" ? `a new ${noun}` : which} in ${repository}`;
}

export const resolveForge: Resolver = (call, here) => {
  const title = call.subcommand.join(" ");
  if (!IN_REPOSITORY.test(title) || (call.subcommand.length < 2 && title !== "api")) return undefined;
  if (isRedirected(call)) return { changes: [{}] };
  if (title === "api") return { changes: [changeOfRequest(call, here)] };
  const repository = canonical(repositoryOf(call, here));
  if (repository === undefined) return { changes: [{}] };
  const kind = approves(call)
    ? [...call.subcommand, "approve"]
    : DISCUSSING.test(title)
      ? [DISCUSSION]
      : call.subcommand;
  return { changes: [{ name: [repository, ...kind], says: sentenceOf(call, repository) }] };
};
