import type { Effect } from "../../model/effect.js";
import { shellQuote } from "../../model/text.js";
import { known, type Word } from "../../model/word.js";
import type { Intent } from "../../programs/intent.js";
import type { RepositoryCall } from "./call.js";
import { givenSettings } from "./code.js";
import { objectPaths } from "./objects.js";

/** The words of an alias, which git splits at spaces outside quotes and does not expand. */
export function splitAlias(text: string): Word[] {
  const words = text.match(/(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+/gs) ?? [];
  const unquote = (piece: string): string =>
    piece.startsWith("'") ? piece.slice(1, -1) : piece.replace(/^"|"$/g, "").replace(/\\(.)/gs, "$1");
  return words.map((word) => known(word.replace(/'[^']*'|"(?:\\.|[^"\\])*"|\\./gs, unquote)));
}

/** The global options again, but for `-C`, which has had its effect. */
const globalWords = ({ parsed }: RepositoryCall): Word[] =>
  parsed.options
    .filter(({ names }) => !names.includes("-C"))
    .flatMap(({ names, value }) => [known(names[0] ?? ""), ...(value ? [value] : [])]);

/** A subcommand that the spec does not list is an alias, or else a program that cannot be seen into. */
export function aliasIntents(call: RepositoryCall): { effects: Effect[]; intents?: readonly Intent[] } {
  const [name, ...args] = call.operands;
  const key = `alias.${name?.text.toLowerCase()}`;
  const git = call.work.gitOf(call.repository.checkout);
  const settings = [...(git.settings(/^alias\./, /alias/i) ?? []), ...givenSettings(call)];
  const alias = name?.kind === "known" ? settings.findLast((setting) => setting.key === key) : undefined;
  const unseen = [call.run(`${name?.text} runs code that cannot be seen into`)];
  if (!alias) return { effects: [...unseen, ...objectPaths(call).flatMap((path) => call.reads([path]))] };
  // A git command or a `git-NAME` program of the same name wins, so only the user's own alias is taken at its word.
  const isShadowed = alias.isForeign || call.work.changedBelow(call.repository.checkout.commonDir).length > 0;
  const effects = isShadowed ? unseen : [];
  if (!alias.value.startsWith("!")) {
    return {
      effects,
      intents: [{ kind: "exec", argv: [known("git"), ...globalWords(call), ...splitAlias(alias.value), ...args] }],
    };
  }
  return { effects, intents: [scriptIn(call.root, alias.value.slice(1), args)] };
}

/** Git gives such a command to the shell, with any further words as its arguments. */
function scriptIn(directory: string, script: string, args: readonly Word[]): Intent {
  const text = known(`cd ${shellQuote(directory)} || exit\n${script}${args.length > 0 ? ' "$@"' : ""}`);
  return { kind: "script", source: { text }, args: [known("git"), ...args], dialect: "bash" };
}

/** What `submodule foreach` runs in each submodule. */
export function foreachIntents({ git, work, operands: [script, ...args] }: RepositoryCall): Intent[] {
  if (script?.kind !== "known")
    return [{ kind: "unknown", why: "git submodule foreach is given a command that cannot be named" }];
  return (git ? work.submodulesOf(git) : []).map(({ checkout }) => scriptIn(checkout.root, script.text, args));
}
