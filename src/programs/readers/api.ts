import type { Word } from "../../model/word.js";
import { hasOption, type Invocation, valuesOf } from "../invocation.js";
import { startOf, textOf } from "../words.js";
import type { Finding } from "./finding.js";
import { isReadingMethod } from "./network.js";

const changes = (why: string): Finding => ({ behaviour: { does: ["service-change"], why } });

/** A variable may be anything, but the query itself must be there to read. */
function isPlainQuery(field: Word): boolean {
  const start = startOf(field);
  if (!start.includes("=")) return false;
  return !start.startsWith("query") || (field.kind === "known" && !/^query=@|\bmutation\b/.test(field.text));
}

/** GitHub returns the secrets that its scans found; GitLab, the values of CI variables, tokens and Terraform's state. */
function readAnswer(call: Invocation, request: readonly Word[]): Finding {
  const holdsCredentials =
    call.argv[0]?.text === "glab"
      ? /variables|triggers|secure_files|pipeline_schedules\/|terraform\/state/i
      : /secret-scanning\/alerts/;
  return request.some(({ text }) => holdsCredentials.test(text)) ? { behaviour: { does: ["secret"] } } : {};
}

/** `gh api` and `glab api`: a field makes the request a POST, but a GraphQL query without a mutation is a read. */
export function readApi(call: Invocation): Finding {
  const [endpoint] = call.operands;
  const fields = valuesOf(call, "--field", "--raw-field");
  const methods = valuesOf(call, "--method");
  if (!endpoint) return {};
  if (/^(?:[a-z]+:|\/\/)/i.test(startOf(endpoint)) && !startOf(endpoint).startsWith("https://api.github.com/")) {
    return { ...changes("calls another host"), intents: [{ kind: "send", url: endpoint }] };
  }
  if (endpoint.kind !== "known" && !startOf(endpoint).includes("/"))
    return changes("calls an address that is not known");
  if (hasOption(call, "--input")) return changes("sends a request body");
  if (valuesOf(call, "--header").some((header) => /method/i.test(header.text) || !startOf(header).includes(":"))) {
    return changes("may override its method");
  }
  if (/^\/?graphql$/.test(textOf(endpoint) ?? "")) {
    const isQuery = fields.every(isPlainQuery) && methods.every((method) => /^(?:GET|POST)$/i.test(method.text));
    return isQuery ? readAnswer(call, fields) : changes("sends a GraphQL mutation, or a query that cannot be read");
  }
  const reads = methods.length > 0 ? methods.every(isReadingMethod) : fields.length === 0;
  return reads ? readAnswer(call, [endpoint]) : changes("sends a request that changes something");
}
