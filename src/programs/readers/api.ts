import type { Destruction } from "../../model/effect.js";
import type { Word } from "../../model/word.js";
import { operandMark, possibly, valueMark } from "../destruction.js";
import { hasOption, type Invocation, optionsNamed, valuesOf } from "../invocation.js";
import { startOf, textOf } from "../words.js";
import type { Addition } from "./addition.js";
import { isReadingMethod } from "./network.js";

const changes = (why: string): Addition => ({ behaviour: { does: ["service-change"], why } });

/** A variable may be anything, but the query itself must be there to read. */
function isPlainQuery(field: Word): boolean {
  const start = startOf(field);
  if (!start.includes("=")) return false;
  return !start.startsWith("query") || (field.kind === "known" && !/^query=@|\bmutation\b/.test(field.text));
}

/** GitHub returns the secrets that its scans found; GitLab, the values of CI variables, tokens and Terraform's state. */
function readAnswer(call: Invocation, request: readonly Word[]): Addition {
  const holdsCredentials =
    call.argv[0]?.text === "glab"
      ? /variables|triggers|secure_files|pipeline_schedules\/|terraform\/state/i
      : /secret-scanning\/alerts/;
  return request.some(({ text }) => holdsCredentials.test(text)) ? { behaviour: { does: ["secret"] } } : {};
}

/** Parts of an address at which any change publishes, or decides who may do what. */
const GRAVE_PLACE =
  /(?<=^|\/)(?:collaborators|invitations|memberships?|members|teams|keys|deploy_keys|(?:access|deploy)_tokens|secrets|variables|hooks|protection|protected_(?:branches|tags)|rulesets|permissions|environments|transfer|share|pages|releases|merge)(?=$|[/?])/;
const GRAVE_FIELD = /^(?:visibility|private|archived|default_branch|force)(?==)/;
const GRAVE_MUTATION =
  /^(?:delete|transfer|archive|invite|grant|revoke|regenerate|merge|updateRef|updateRepository$|updateTeam)|Destroy|Delete|Remove$|Protection|Ruleset|Collaborator|Enterprise|Member|Variable|Token|AllowList|^mergeRequestAccept/;
const HANDS_OUT = "publishes, merges past checks, or changes access or secrets";

export const isGraphql = ({ operands }: Invocation): boolean => /^\/?graphql$/.test(textOf(operands[0]) ?? "");

const queryOf = (call: Invocation) =>
  optionsNamed(call, "--field", "--raw-field").findLast(({ value }) => value && !isPlainQuery(value));

/** The mutations that a GraphQL request calls. Undefined where they cannot be read. */
export function mutationsOf(call: Invocation): string[] | undefined {
  const fields = valuesOf(call, "--field", "--raw-field").filter((field) => !isPlainQuery(field));
  const query = textOf(fields[0]);
  if (query === undefined || fields.length > 1 || query.startsWith("query=@") || hasOption(call, "--input"))
    return undefined;
  const code = query.replace(/"""(?:\\"""|[\s\S])*?(?:"""|$)|"(?:\\.|[^"\\\n])*"|#[^\n\r]*/g, " ");
  const names: string[] = [];
  let braces = 0;
  let brackets = 0;
  for (const [token] of code.matchAll(/[{}()]|\.\.\.|\w+(?:\s*:)?/g)) {
    if (token === "(" || token === ")") brackets += token === "(" ? 1 : -1;
    else if (brackets > 0) continue;
    else if (token === "{" || token === "}") braces += token === "{" ? 1 : -1;
    else if (braces === 1 && token === "...") return undefined;
    else if (braces === 1 && !token.endsWith(":")) names.push(token);
  }
  return names;
}

function lossesOfGraphql(call: Invocation): Destruction[] {
  const query = queryOf(call);
  const mutations = mutationsOf(call);
  if (!query || !mutations) return [possibly("deletes something, or changes access")];
  return mutations
    .filter((name) => GRAVE_MUTATION.test(name))
    .map((name) => ({ loses: `calls ${name}, which cannot be taken back`, marks: [valueMark(query, name)] }));
}

function lossesOfRequest(call: Invocation, endpoint: Word): Destruction[] {
  const methods = optionsNamed(call, "--method");
  const isSeen =
    (endpoint.kind === "known" || (endpoint.kind === "unknown" && endpoint.token)) &&
    methods.every(({ value }) => value?.kind === "known") &&
    !call.hiddenOption &&
    !/\.\.|%(?!2f)/i.test(endpoint.text) &&
    !valuesOf(call, "--header").some(overridesMethod);
  if (!isSeen) return [possibly("deletes something, or changes access")];
  const deleting = methods.filter(({ value }) => /delete/i.test(value?.text ?? ""));
  if (deleting.length > 0)
    return [{ loses: `deletes ${endpoint.text} for good`, marks: deleting.map((method) => valueMark(method)) }];
  const path = endpoint.text.toLowerCase().replace(/^(?:https:\/\/[^/]+)?\/?(?:repos\/[^/]+|projects)\/[^/?]+/, "");
  const place = GRAVE_PLACE.exec(path)?.[0];
  if (place) return [{ loses: HANDS_OUT, marks: [operandMark(call, 0, place)] }];
  const isSettings = /^\/?(?:$|\?|git\/refs|user\/repos|orgs\/)/.test(path);
  if (isSettings && (hasOption(call, "--input") || path.includes("?"))) return [possibly(HANDS_OUT)];
  return optionsNamed(call, "--field", "--raw-field").flatMap((field) => {
    const name = isSettings ? GRAVE_FIELD.exec(field.value?.text ?? "")?.[0] : undefined;
    const loses = name === "force" ? "overwrites the commits of a branch" : "changes who can see or use the repository";
    return name ? [{ loses, marks: [valueMark(field, name)] }] : [];
  });
}

export function readApi(call: Invocation): Addition {
  const [endpoint] = call.operands;
  if (!endpoint) return {};
  const addition = readRequest(call, endpoint);
  if (!addition.behaviour?.does?.includes("service-change")) return addition;
  return { ...addition, destroys: isGraphql(call) ? lossesOfGraphql(call) : lossesOfRequest(call, endpoint) };
}

const overridesMethod = (header: Word): boolean => /method/i.test(header.text) || !startOf(header).includes(":");

/** `gh api` and `glab api`: a field makes the request a POST, but a GraphQL query without a mutation is a read. */
function readRequest(call: Invocation, endpoint: Word): Addition {
  const fields = valuesOf(call, "--field", "--raw-field");
  const methods = valuesOf(call, "--method");
  if (/^(?:[a-z]+:|\/\/)/i.test(startOf(endpoint)) && !startOf(endpoint).startsWith("https://api.github.com/")) {
    return { ...changes("calls another host"), intents: [{ kind: "send", url: endpoint }] };
  }
  if (endpoint.kind !== "known" && !startOf(endpoint).includes("/"))
    return changes("calls an address that is not known");
  if (hasOption(call, "--input")) return changes("sends a request body");
  if (valuesOf(call, "--header").some(overridesMethod)) return changes("may override its method");
  if (isGraphql(call)) {
    const isQuery = fields.every(isPlainQuery) && methods.every((method) => /^(?:GET|POST)$/i.test(method.text));
    return isQuery ? readAnswer(call, fields) : changes("sends a GraphQL mutation, or a query that cannot be read");
  }
  const reads = methods.length > 0 ? methods.every(isReadingMethod) : fields.length === 0;
  return reads ? readAnswer(call, [endpoint]) : changes("sends a request that changes something");
}
