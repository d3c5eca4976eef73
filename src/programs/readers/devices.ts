import { known } from "../../model/word.js";
import type { Settled } from "../behaviour.js";
import type { Intent } from "../intent.js";
import type { Invocation } from "../invocation.js";
import { dropStart, startOf } from "../words.js";
import type { Addition } from "./addition.js";

export function readDd(call: Invocation): Addition {
  const intents = call.operands.flatMap((word): Intent[] => {
    const start = startOf(word);
    if (start.startsWith("if=")) return [{ kind: "read", path: dropStart(word, 3) }];
    return start.startsWith("of=") ? [{ kind: "write", path: dropStart(word, 3) }] : [];
  });
  const stray = call.operands.find((word) => !/^[a-z]+=/.test(startOf(word)));
  return { intents, doubt: stray && `has an argument that is not understood (${stray.text})` };
}

/** Disk tools have too many options to list, so the device is told by its look: a path, or macOS's `disk2s1`. */
export function readDevice(call: Invocation, { does }: Settled): Addition {
  if (does.includes("service-read") && call.doubts.length === 0) return {};
  const devices = call.argv.slice(1).flatMap((word) => {
    if (/^r?disk\d\w*$/.test(word.text)) return [known(`/dev/${word.text}`)];
    return startOf(word).includes("/") || /^(?:[shv]d[a-z]|nvme\d)/.test(word.text) ? [word] : [];
  });
  return { intents: devices.map((path) => ({ kind: "write", path })) };
}
