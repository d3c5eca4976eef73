import { known, type Word } from "../../model/word.js";
import type { Intent } from "../intent.js";
import { hasOption, type Invocation, valuesOf } from "../invocation.js";
import { shellScript } from "../roles.js";
import { dropStart, startOf, textOf, unknownWord } from "../words.js";
import type { Addition } from "./addition.js";
import { under } from "./archive.js";

export const isReadingMethod = (method: Word): boolean => /^(?:GET|HEAD|OPTIONS)$/i.test(textOf(method) ?? "");

/** The last piece of a URL's path, which is where a download is saved. */
function remoteName(url: Word): Word {
  const name = textOf(url)
    ?.split(/[?#]/, 1)[0]
    ?.replace(/^\w+:\/\//, "")
    .split("/")
    .slice(1)
    .at(-1);
  if (url.kind !== "known" || /[%*{[]/.test(name ?? "")) return unknownWord(url.text);
  return known(name || "index.html");
}

/**
 * Protocols such as gopher and dict carry whatever bytes the URL holds, so they count as sending. Without a scheme,
 * curl guesses one from the start of the host's name.
 */
function request(url: Word, sends: boolean): Intent {
  const start = startOf(url);
  if (/^file:/i.test(start)) {
    const path = /^file:(?:\/\/(?:localhost)?)?(\/(?!\/)[^%{[?#]*)$/i.exec(textOf(url) ?? "")?.[1];
    return { kind: sends ? "write" : "read", path: path === undefined ? unknownWord(url.text) : known(path) };
  }
  const isRaw = /^(?!https?:|ftps?:)[a-z][a-z\d+]*:\/|^(?:[^/]*@)?(?:dict|imap|ldap|pop3|smtp)\./i.test(start);
  return { kind: sends || isRaw ? "send" : "fetch", url };
}

const overridesMethod = ({ text }: Word): boolean => /method-override|^x-http-method/i.test(text);

const CURL_DATA = ["-d", "--data-raw", "--data-binary", "--data-ascii", "--data-urlencode", "--json"];

function curlSends(call: Invocation): boolean {
  if (!valuesOf(call, "-X").every(isReadingMethod) || hasOption(call, "-F", "--form-string", "-T")) return true;
  if (valuesOf(call, "-H").some((header) => header.text.startsWith("@") || overridesMethod(header))) return true;
  // A line break in a header starts a request, or a command of another protocol, of the caller's own.
  if (valuesOf(call, "-H", "-A", "-e", "-b", "-r", "--oauth2-bearer").some(({ text }) => /[\r\n]/.test(text)))
    return true;
  const data = valuesOf(call, ...CURL_DATA);
  return data.length > 0 && !(hasOption(call, "-G") && data.every((word) => !word.text.includes("@")));
}

export function readCurl(call: Invocation): Addition {
  const urls = [...call.operands, ...valuesOf(call, "--url")];
  const directory = valuesOf(call, "--output-dir").at(-1);
  const named = valuesOf(call, "-o").filter((word) => textOf(word) !== "-");
  const saved = [...named, ...(hasOption(call, "-O") ? urls.map(remoteName) : [])];
  const cookieFiles = valuesOf(call, "-b").filter((word) => !startOf(word).includes("=") && textOf(word) !== "");
  const sends = curlSends(call);
  const intents: Intent[] = [
    ...urls.map((url) => request(url, sends)),
    ...saved.map(
      (path): Intent => ({
        kind: "write",
        path: directory ? under(directory, { ...path, text: path.text.replace(/^\//, "") }) : path,
      }),
    ),
    ...cookieFiles.map((path): Intent => ({ kind: "read", path })),
  ];
  if (urls.some(({ text }) => text.startsWith("@"))) return { intents, doubt: "takes its URLs from a file" };
  const hasTemplate =
    named.some((word) => /#\d/.test(word.text)) ||
    valuesOf(call, "-T").some((word) => /[{[]/.test(word.text)) ||
    urls.some((word) => /^(?:\w+:\/\/)?[^/]*[{\\]/.test(startOf(word))) ||
    valuesOf(call, "-w").some((word) => word.kind !== "known" || /^@|%output/.test(word.text));
  return { intents, doubt: hasTemplate ? "fills in a host or a file name from a template" : undefined };
}

export function readWget(call: Invocation): Addition {
  const hasBody = hasOption(call, "--post-data", "--post-file", "--body-data", "--body-file");
  const sends =
    hasBody || valuesOf(call, "--header").some(overridesMethod) || !valuesOf(call, "--method").every(isReadingMethod);
  const requests = call.operands.map((url) => request(url, sends));
  if (hasOption(call, "-O", "--spider")) return { intents: requests };
  const directory = valuesOf(call, "-P").at(-1);
  const saved = call.operands.map((url): Intent => ({ kind: "write", path: under(directory, remoteName(url)) }));
  return { intents: [...requests, ...saved] };
}

/** nc and telnet: a host, then ports. Only a probe sends nothing. */
export function readSocket(call: Invocation): Addition {
  if (hasOption(call, "-l", "-U"))
    return { behaviour: { does: ["service-change"], why: "listens, or talks to a local socket" } };
  const [host, ...ports] = call.operands;
  if (!host) return { doubt: "takes its host from its input" };
  const kind = hasOption(call, "-z") ? "fetch" : "send";
  const addressOf = (port: Word): Word =>
    host.kind === "known" && /^\d+$/.test(port.text) && !host.text.includes(":")
      ? known(`${host.text}:${port.text}`)
      : host;
  return { intents: (ports.length > 0 ? ports.map(addressOf) : [host]).map((url) => ({ kind, url })) };
}

/** A name that is looked up reaches its domain's servers, so it counts as a fetch from it. */
export function readLookup(call: Invocation): Addition {
  const names = call.operands.filter(({ text }) => !/^(?:A|AAAA|ANY|CAA|CNAME|IN|MX|NS|PTR|SOA|SRV|TXT)$/i.test(text));
  const intents = names.map(
    (name): Intent => ({ kind: "fetch", url: dropStart(name, startOf(name).startsWith("@") ? 1 : 0) }),
  );
  return { intents, doubt: names.length === 0 ? "takes its names from its input" : undefined };
}

/** Some of ssh's settings are commands that run on this machine. */
export function readSsh(call: Invocation): Addition {
  const intents = valuesOf(call, "-o").flatMap((setting) => {
    const name = /^\s*(?:Proxy|Local|KnownHosts)Command[\s=]+/i.exec(startOf(setting))?.[0];
    return name === undefined ? [] : [shellScript(dropStart(setting, name.length))];
  });
  return { intents };
}
