import type { Word } from "../../model/word.js";
import type { Settled } from "../behaviour.js";
import type { Intent } from "../intent.js";
import { hasOption, type Invocation, valuesOf } from "../invocation.js";
import { readFile } from "../roles.js";
import { dropStart, startOf, textOf, unknownWord } from "../words.js";
import type { Addition } from "./addition.js";

/** These clients expand `~` in a file's name themselves, and the AWS client expands variables too. */
function loading(names: readonly Word[]): Addition {
  const expanded = names.find((name) => name.kind === "known" && /^~|\$/.test(name.text));
  const intents = names.flatMap((name) => readFile(name === expanded ? unknownWord(name.text) : name));
  return { intents, doubt: expanded && `loads a file whose name it works out itself (${expanded.text})` };
}

/** Any value of the AWS client may be loaded from a file and, in its first version, from a URL. */
export function readAws(call: Invocation, { does }: Settled): Addition {
  const { intents: files = [], doubt } = loading(
    call.argv.flatMap((word) => {
      const marker = /fileb?:\/\//.exec(startOf(word));
      return marker ? [dropStart(word, marker.index + marker[0].length)] : [];
    }),
  );
  return { intents: does.includes("service-read") ? [...files, ...followedUrls(call)] : files, doubt };
}

const KEY_VAULT_ID = /^(?:--id=)?https:\/\/[a-z\d-]+\.vault\.azure\.net\/[\w/-]*$/;

/** az loads a file for any word that starts with `@`, or has one after its first `=`. A URL may be sent the user's token. */
export function readAzure({ argv }: Invocation): Addition {
  const { intents, doubt } = loading(
    argv.flatMap((word) => {
      const marker = /^(?:[^=]*=)?@/.exec(startOf(word));
      if (marker) return [dropStart(word, marker[0].length)];
      const isText = word.kind === "known" || /=./.test(startOf(word)) || (word.kind === "unknown" && word.token);
      return isText ? [] : [unknownWord(word.text)];
    }),
  );
  const url = argv.find(
    ({ text }, at) =>
      /^(?:--[\w-]+=)?\s*(?:[a-z]+:)?\/\//i.test(text) && !KEY_VAULT_ID.test(text) && argv[at - 1]?.text !== "--query",
  );
  return { intents, doubt: doubt ?? (url && `may call another host (${url.text})`) };
}

const followedUrls = ({ argv }: Invocation): Intent[] =>
  argv.flatMap((word, index): Intent[] => {
    const attached = /^(--[\w-]+=)?https?:\/\//.exec(startOf(word));
    if (!attached || /^--(?:queue|template)-url=?$/.test(attached[1] ?? argv[index - 1]?.text ?? "")) return [];
    return [{ kind: "fetch", url: dropStart(word, attached[1]?.length ?? 0) }];
  });

const isBucket = (word: Word): boolean => /^(?:s3|gs):\/\//.test(startOf(word));

/** `aws s3 cp` and its kin: a download only reads from the service. */
export function readBucketCopy(call: Invocation): Addition {
  const target = call.operands.at(-1);
  if (!target) return {};
  if (hasOption(call, "--dryrun")) return { behaviour: { does: ["service-read"], why: undefined } };
  const verb = call.subcommand.at(-1) ?? "";
  const recursive = verb.endsWith("sync") || hasOption(call, "--recursive");
  const local = call.operands.slice(0, -1).filter((word) => !isBucket(word) && textOf(word) !== "-");
  const reads = local.map((path): Intent => ({ kind: "read", path, recursive }));
  if (isBucket(target) || target.kind !== "known") return { intents: reads };
  const writes: Intent[] = target.text === "-" ? [] : [{ kind: "write", path: target, recursive: true }];
  if (hasOption(call, "--delete", "--delete-unmatched-destination-objects"))
    writes.push({ kind: "delete", path: target, recursive: true });
  const showsSecret = call.operands.some(({ text }) => /\.env\b|tfstate|secret|credential|\.pem$|\.key$/i.test(text));
  const does = verb === "mv" ? "service-change" : showsSecret ? "secret" : "service-read";
  // gsutil takes `file://` for a local path, and expands patterns itself.
  const indirect = [...local, target].find(({ text }) => /:\/\/|[*?[]/.test(text));
  const doubt = indirect && `finds its own files by a pattern or a URL (${indirect.text})`;
  return { intents: [...reads, ...writes], behaviour: { does: [does] }, doubt };
}

const HARMLESS_FIELD =
  /\{\{-? ?(?:json )?\.(?:State|NetworkSettings|Id|Name|Created|Size|RepoTags|Architecture|RestartCount|Mounts)\b[\w.]* ?-?\}\}/g;

/** `docker inspect` shows no credentials where its template only picks fields such as the state. */
export function readInspect(call: Invocation): Addition {
  const template = textOf(valuesOf(call, "--format").at(-1)) ?? "";
  const isHarmless = template.includes("{{") && !template.replace(HARMLESS_FIELD, "").includes("{{");
  return isHarmless ? { behaviour: { does: ["service-read"], why: undefined } } : {};
}
