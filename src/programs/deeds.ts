import { known } from "../model/word.js";
import type { Settled } from "./behaviour.js";
import type { Intent } from "./intent.js";
import { type Invocation, titleOf } from "./invocation.js";
import type { Deed } from "./spec.js";

const SERVICE_DEEDS: readonly Deed[] = ["service-read", "service-change", "secret"];

export function intentsOfDeed(deed: Deed, call: Invocation, reason?: string): Intent[] {
  const why = (usual: string): string => `${titleOf(call)} ${reason ?? usual}`;
  switch (deed) {
    case "nothing":
      return [];
    case "run":
      return [{ kind: "run", why: why("runs code that cannot be seen into") }];
    case "unknown":
      return [{ kind: "unknown", why: why("runs commands that cannot be named") }];
    case "service-change":
      return [{ kind: deed, why: why("may change a service or this machine") }];
    case "secret":
      return [{ kind: "service-read" }, { kind: "secret", source: "service", why: why("prints credentials") }];
    case "environment":
      return [{ kind: "secret", source: "environment", why: why("prints environment variables") }];
    case "commits":
      return [{ kind: "write", path: known(".git/HEAD"), keeps: true, ifPresent: true }];
    default:
      return [{ kind: deed }];
  }
}

/** What is not understood is code to contain, unless the program acts with credentials, which a sandbox withholds. */
export function intentsOfDoubt(doubt: string, call: Invocation, { does }: Settled): Intent[] {
  const deeds = does.includes("run") ? does : [...does, call.program.does ?? []].flat();
  return intentsOfDeed(deeds.some((deed) => SERVICE_DEEDS.includes(deed)) ? "service-change" : "run", call, doubt);
}
