import type { Effect } from "../model/effect.js";
import type { Scope } from "../model/policy.js";
import type { Site } from "../model/site.js";
import { known } from "../model/word.js";
import { parseBinding } from "../policy/binding.js";
import { parseHostPattern } from "../policy/match-host.js";
import { basesOf, splitPattern } from "../policy/match-path.js";
import { splitWords } from "../policy/wildcard.js";
import { destructionsIn } from "../programs/destruction.js";
import { readCommand } from "../programs/read.js";

/** Texts that no other pattern names, to stand in for a wildcard. */
const FILLERS = ["qz1", "0_zq"];

function paths(site: Site, scope: Scope): string[] {
  const [base = site.root] = basesOf(site, scope);
  const { glob } = splitPattern(scope.pattern);
  if (glob === "") return [base];
  return FILLERS.map((filler, index) => {
    const choice = (_all: string, list: string): string => list.split(",").at(-index) ?? "";
    const filled = glob.replace(/\{([^{}]*)\}/g, choice).replaceAll("**", index === 0 ? filler : `${filler}/${filler}`);
    return `${base === "/" ? "" : base}/${filled.replaceAll("*", filler).replaceAll("?", filler.charAt(0))}`;
  });
}

/** The command lines that stand for a pattern: with nothing for its lone stars, and with something. */
export function sampleWords({ pattern }: Scope): string[][] {
  const words = splitWords(pattern) ?? [];
  const bare = words.map((pieces) => pieces.join("")).filter((word) => word !== "");
  return [bare, ...FILLERS.map((filler) => words.map((pieces) => pieces.join(filler)))].filter(
    (line) => line.length > 0,
  );
}

/** A few effects that a rule matches, chosen so that a rule which matches them all is at least as wide. */
export function samplesOf(site: Site, scope: Scope): Effect[] {
  const filled = (pattern: string): string[] => FILLERS.map((filler) => pattern.replaceAll("*", filler));
  switch (scope.action) {
    case "read_file":
      return paths(site, scope).map((path) => ({ kind: "read", path }));
    case "use_file":
      return paths(site, scope).map((path) => ({ kind: "use", path }));
    case "send_secret":
      return filled(scope.pattern).flatMap((pattern, index) => {
        const binding = parseBinding(pattern);
        return binding ? { kind: "send-secret", port: index + 1, ...binding } : [];
      });
    case "write_file":
      return paths(site, scope).map((path) => ({ kind: "write", how: "write", path }));
    case "read_url":
    case "write_url": {
      const { host = "", port } = parseHostPattern(scope.pattern) ?? {};
      return filled(host).map((name, index) => ({
        kind: scope.action === "read_url" ? "fetch" : "send",
        host: name,
        port: port ?? index + 1,
      }));
    }
    case "command":
    case "unconfined":
      return sampleWords(scope).map((words) => {
        const { command, intents } = readCommand(words.map(known), []);
        const destroys = destructionsIn(intents);
        return { kind: scope.action === "command" ? "run" : "unconfined", command, ...(destroys[0] && { destroys }) };
      });
    case "change":
      return sampleWords(scope).map((name) => ({
        kind: "service-change",
        command: { words: [], stem: 0, target: { name } },
      }));
    case "mcp":
      return filled(scope.pattern.includes("/") ? scope.pattern : `${scope.pattern}/*`).map((text) => {
        const [server, ...name] = text.split("/");
        return { kind: "tool", server, name: name.join("/") };
      });
    case "tool":
      return filled(scope.pattern).map((name) => ({ kind: "tool", name }));
  }
}
