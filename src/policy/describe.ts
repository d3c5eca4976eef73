import type { Command, Effect } from "../model/effect.js";
import { redact } from "../model/redact.js";
import type { Site } from "../model/site.js";
import { abridge, shellQuote, visible } from "../model/text.js";
import { withoutTyped } from "../model/typed.js";
import { shortPath } from "./places.js";

const WRITE_VERBS = {
  write: "write",
  delete: "delete",
  own: "change the owner or mode of",
  history: "update history in",
};
const NAMED_FILES = 8;

/** Redacts before it cuts, so that no half of a token is left. */
export const quoted = ({ words, unknown }: Command): string => {
  const shown = words.slice(0, 24).map((word, index) => (unknown?.includes(index) ? word : shellQuote(word)));
  return `\`${abridge(redact(shown.join(" ").slice(0, 2000)), 100)}\``;
};

/** Beside the quoted command, a reason that starts with its name would only repeat it. */
export function withoutName(why: string, { kind, command }: Effect): string {
  if (!command || (kind !== "run" && kind !== "service-change")) return why;
  let rest = why;
  for (let index = 0; index < Math.min(3, command.stem); index++) {
    const word = [command.words[index], command.meaning?.operands[index]].find((each) => rest.startsWith(`${each} `));
    if (word === undefined) break;
    rest = rest.slice(word.length + 1);
  }
  return rest !== why && /^[a-z]+s /.test(rest) ? `it ${rest}` : why;
}

function placeName(site: Site, path: string): string {
  const short = shortPath(site, path);
  return short === "." ? "the project" : short;
}

function wordsFor(site: Site, effect: Effect): string {
  if (effect.kind === "invoke") {
    const { words, stem } = effect.command;
    return `call \`${stem > 1 ? words.slice(0, stem).join(" ") : (words[0] ?? "")}\``;
  }
  const why = "why" in effect && effect.why ? ` (${withoutName(effect.why, effect)})` : "";
  switch (effect.kind) {
    case "list":
      return `list ${placeName(site, effect.path)}`;
    case "read":
    case "write": {
      const verb = effect.kind === "write" ? WRITE_VERBS[effect.how] : effect.passing ? "search through" : "read";
      const via = effect.via === undefined ? "" : ` through ${shortPath(site, effect.via)}`;
      return `${verb} ${effect.tree ? "everything in " : ""}${placeName(site, effect.path)}${via}`;
    }
    case "use":
      return `give contained code the real ${placeName(site, effect.path)}, with its values masked in the output`;
    case "send-secret":
      return `send the real ${effect.name} to ${effect.host}${effect.port === undefined ? "" : `:${effect.port}`}, and to no other host`;
    case "fetch":
    case "send": {
      const port = effect.port === undefined || effect.port === 80 || effect.port === 443 ? "" : `:${effect.port}`;
      return `${effect.kind === "fetch" ? "fetch from" : "send to"} ${effect.host ?? "a host known only at run time"}${port}`;
    }

    case "run":
      return `run ${quoted(effect.command)}${why}`;
    case "unconfined":
      return `run ${quoted(effect.command)} outside the sandbox`;
    case "service-read":
      return `read from a service with ${quoted(effect.command)}`;
    case "service-change":
      return `${effect.destroys ? "make a destructive change" : "change a service or the machine"} with ${quoted(effect.command)}${why}`;
    case "discard": {
      const files = effect.files.slice(0, NAMED_FILES).map((file) => shortPath(site, file));
      const more = effect.files.length > NAMED_FILES ? ", …" : "";
      return `lose work${why}${files.length > 0 ? `: ${files.join(", ")}${more}` : ""}`;
    }
    case "tool":
      return `use the tool ${effect.server === undefined ? "" : `${effect.server}/`}${effect.name}`;
    case "secret":
      return `show a secret${why}`;
    case "unknown":
      return `do something that cannot be read beforehand${why}`;
    case "forbidden":
      return effect.why;
    case "none":
      return "touch nothing";
  }
}

/** An effect in plain words, safe to show to a person. */
export const describeEffect = (site: Site, effect: Effect): string =>
  visible(abridge(redact(withoutTyped(wordsFor(site, effect), effect.command?.typed ?? [])), 600));
