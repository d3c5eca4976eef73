import type { Command } from "../../model/effect.js";
import type { Word } from "../../model/word.js";
import type { Intent } from "../../programs/intent.js";
import { urlEffect } from "../urls.js";
import { absolutePath, touchFiles } from "./files.js";
import type { Step } from "./step.js";
import { textOf } from "./syntax/value.js";

/** An intent that starts no other command and does not move the directory. */
type PlainIntent = Exclude<Intent, { kind: "chdir" | "exec" | "script" | "repository" }>;

export function addEffects(intent: PlainIntent, command: Command, step: Step): void {
  const { trace } = step;
  const { input } = step.frame;
  switch (intent.kind) {
    case "fetch":
    case "send": {
      const url = knownStart(intent.url);
      trace.add({ ...(url === undefined ? { kind: intent.kind } : urlEffect(intent.kind, url)), command });
      return;
    }
    case "code-from-stdin": {
      const isSeen = input.from !== "pipe" || textOf(input.value) !== undefined;
      trace.add({ kind: isSeen ? "run" : "unknown", why: "runs the code on its standard input", command });
      trace.disk.noteOpaque();
      return;
    }
    case "secret":
      if (intent.variables) for (const name of intent.variables) step.disclose(name);
      else trace.add({ kind: "secret", source: intent.source, why: intent.why, command });
      return;
    case "service-change": {
      const { target, ...change } = intent;
      trace.add({
        ...change,
        command: target === undefined || target === command.target ? command : { ...command, target },
      });
      return;
    }
    case "service-read":
    case "run":
    case "unknown":
    case "forbidden":
      trace.add(Object.assign({}, intent, { command }));
      return;
    default:
      if (intent.kind === "search" && intent.unlessPiped && input.isStream) return;
      if ("ifPresent" in intent && intent.ifPresent && isAbsent(intent.path, step)) return;
      touchFiles(intent, step.cwd, trace, command);
  }
}

function isAbsent(word: Word, { cwd, trace }: Step): boolean {
  const path = absolutePath(word, cwd);
  return path !== undefined && trace.disk.kindOf(path) === "missing" && !trace.disk.mayDiffer(path);
}

/** As much of a URL as names its host, if that much is known. */
function knownStart(url: Word): string | undefined {
  if (url.kind !== "unknown") return url.kind === "known" ? url.text : undefined;
  return !url.splits && /^(?:\w+:\/\/[^/]+|[\w.-]+(?::\d+)?)\//.test(url.prefix) ? url.prefix : undefined;
}
