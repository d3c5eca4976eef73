// What the agent is told about stand-ins.
import type { Site } from "../../model/site.js";
import { shellQuote } from "../../model/text.js";
import type { Withheld } from "../../model/withheld.js";
import { escapeGlob } from "../../policy/match-path.js";
import { shortPath } from "../../policy/places.js";
import { isDatabaseLogin } from "./databases.js";
import type { Secret } from "./secret.js";

const MAX_NAMES = 12;
const FOR_A_HOST = "If a host needs a real one, ask with --with 'send_secret(NAME@host)'";

function namesOf(secrets: readonly Secret[]): string {
  const more = secrets.length > MAX_NAMES ? ` and ${secrets.length - MAX_NAMES} more` : "";
  return (
    secrets
      .slice(0, MAX_NAMES)
      .map(({ name }) => name)
      .join(", ") + more
  );
}

const ruleFor = (site: Site, file: string): string => `use_file(${escapeGlob(shortPath(site, file))})`;

/** Where the database that the file logs in to was refused too, one rule is no use without the other: they share a line. */
export function readStandIns(
  site: Site,
  file: string,
  secrets: readonly Secret[],
  isDatabaseRefused: boolean,
): Withheld {
  const rule = ruleFor(site, file);
  const cause = { what: `the real ${namesOf(secrets)} in ${shortPath(site, file)}`, rules: [rule] };
  const logsIn = secrets.some(({ name }) => isDatabaseLogin(name));
  if (logsIn && isDatabaseRefused) return cause;
  const forCode = logsIn ? "if a database or the code itself does" : "if the code itself does";
  return {
    ...cause,
    advice: `Code got stand-ins of the same shape. ${FOR_A_HOST}; ${forCode}, with --with ${shellQuote(rule)}.`,
  };
}

/** Root, or code that first changes the copy's mode, can write to it. */
export const wroteStandIn = (site: Site, file: string): Withheld => ({
  what: `writing to ${shortPath(site, file)} (the change went to a copy, and is lost)`,
  rules: [ruleFor(site, file), ruleFor(site, file).replace("use_", "write_")],
});

export const gotVariables = (secrets: readonly Secret[]): Withheld => ({
  what: `the real values of the variables ${namesOf(secrets)}`,
  rules: [],
  advice: `Code got stand-ins of the same shape. ${FOR_A_HOST}.`,
});

export function builtStandIn(site: Site, { name, file }: Secret, path: string): Withheld {
  const rules = file === undefined ? [] : [ruleFor(site, file)];
  const remedy = rules[0] ? `build with --with ${shellQuote(rules[0])}` : "the build has to run outside the sandbox";
  return {
    what: `the real ${name}, so ${shortPath(site, path)} now holds its stand-in`,
    rules,
    advice: `Do not ship that file. If it should hold the real value, ${remedy}.`,
  };
}

export function gotPartialCopy(site: Site, file: string): Withheld {
  const rule = ruleFor(site, file).replace("(\\~/", "(~/");
  return {
    what: `part of ${shortPath(site, file)}`,
    rules: [rule],
    advice: `Code got its repositories, and is logged in to those. If it needs another login or setting, ask with --with ${shellQuote(rule)}.`,
  };
}
