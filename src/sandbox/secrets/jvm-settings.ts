// Maven's and Gradle's settings in home, which name a company's repositories beside the logins to them.
import { parseXml, XmlElement } from "@rgrove/parse-xml";
import { parse as parseProperties, stringify as propertiesText } from "dot-properties";
import { redact } from "../../model/redact.js";
import type { Environment } from "../../model/site.js";
import { WITHHELD } from "./secret.js";

export interface JvmSettings {
  /** The file as contained code sees it, with no login. */
  readonly harmless: string;
  /** The copy lacks something that the proxy does not make up for. */
  readonly isPartial: boolean;
  readonly repositories: readonly { readonly url: string; readonly user?: string; readonly password?: string }[];
}

const isAddress = (text: string): boolean => /^https?:\/\/[^\s@?]+$/.test(text);

export const withVariables = (value: string, env: Environment): string =>
  value.replace(/\$\{env\.(\w+)\}/g, (_, name) => env[name] ?? "");

const childrenOf = ({ children }: XmlElement): XmlElement[] => children.filter((each) => each instanceof XmlElement);
const below = (element: XmlElement): XmlElement[] => childrenOf(element).flatMap((each) => [each, ...below(each)]);

/** Every other element may hold a credential: servers, proxies and a profile's properties do. */
const KEPT =
  /^(?:settings|offline|interactiveMode|pluginGroups?|mirrors?|mirrorOf|blocked|id|name|url|layout|profiles?|activeProfiles?|activation|activeByDefault|jdk|(?:r|pluginR)epositor(?:y|ies)|releases|snapshots|enabled|(?:update|checksum)Policy)$/;

function ofMaven(text: string, env: Environment): JvmSettings {
  const root = parseXml(text.replace(/^\uFEFF/, "")).root as XmlElement;
  const field = (element: XmlElement | undefined, name: string): string | undefined =>
    (element ? childrenOf(element) : []).filter((each) => each.name === name)[0]?.text.trim();
  const named = (pattern: RegExp): XmlElement[] => below(root).filter(({ name }) => pattern.test(name));
  function written(element: XmlElement): string {
    const inner = childrenOf(element);
    const value = redact(element.text.trim().replace(/(\/\/)[^/]*@/, "$1")).replace(
      /[&<]/g,
      (sign) => `&#${sign.charCodeAt(0)};`,
    );
    const content =
      inner.length > 0
        ? inner
            .filter(({ name }) => KEPT.test(name))
            .map(written)
            .join("")
        : value;
    return `<${element.name}>${content}</${element.name}>\n`;
  }
  const bound = new Set<XmlElement | undefined>();
  const repositories = named(/^(?:mirror|repository|pluginRepository)$/).map((each) => {
    const server = named(/^server$/).find((server) => field(server, "id") === field(each, "id"));
    const password = field(server, "password");
    // One in braces is encrypted with Maven's master password.
    const isPlain = password !== undefined && !/(?<!\$)\{.*\}/.test(password);
    if (isPlain) bound.add(server);
    return {
      url: withVariables(field(each, "url") ?? "", env),
      ...(isPlain && { user: field(server, "username"), password }),
    };
  });
  const isPartial = named(/^(?:server|proxy|propert(?:y|ies)|localRepository|configuration)$/).some(
    (each) => !bound.has(each),
  );
  return { harmless: written(root), isPartial, repositories };
}

/** Gradle's build names the repository, and an agent can write the build. So a login counts only beside its own URL. */
function ofGradle(text: string): JvmSettings {
  const entries = Object.entries(parseProperties(text.replace(/^\uFEFF/, "")) as Record<string, string>);
  const shown = entries.filter(
    ([key, value]) =>
      /^(?:org\.gradle|android|kotlin)\./.test(key) && /^(?:true|false|\d{1,4}|(?:-X[\w:+=]+ *)+)$/.test(value),
  );
  const repositories = entries.flatMap(([key, url]) => {
    const prefix = /^(?!systemProp)(.+?)[._]?(?:context|base|repo)?[._]?url$/i.exec(key)?.[1];
    const beside = (ending: RegExp): [string, string] | undefined =>
      entries.find(([other]) => prefix && other.startsWith(prefix) && ending.test(other.slice(prefix.length)));
    const [user, password] = [beside(/^[._]?user(?:name)?$/i), beside(/^[._]?(?:password|token)$/i)];
    if (!user || !password || !isAddress(url)) return [];
    shown.push([key, url], [user[0], WITHHELD], [password[0], WITHHELD]);
    return { url, user: user[1], password: password[1] };
  });
  return {
    harmless: `${propertiesText(shown, { lineWidth: null })}\n`,
    isPartial: entries.some(([key]) => !shown.some(([kept]) => kept === key)),
    repositories,
  };
}

/** Undefined for a file that does not parse. It stays hidden, and the tool's attempt to read it is reported. */
export function readJvmSettings(path: string, text: string, env: Environment): JvmSettings | undefined {
  try {
    return path.endsWith(".xml") ? ofMaven(text, env) : ofGradle(text);
  } catch {
    return undefined;
  }
}
