// Which parts of a setting's value are secret.
import { holdsShapedSecret, isMereSetting, looksRandom } from "../model/secret-shapes.js";
import { isSecretVariable } from "./secrets.js";

/** A longer value is taken for a secret, whatever it is. */
const MAX_EXAMINED = 8192;
/** Frameworks put settings with these names into what they send to every browser. */
const PUBLISHED = /^(?:VITE|REACT_APP|VUE_APP|GATSBY|STORYBOOK|NG_APP|(?:(?:NEXT|NUXT|EXPO|PLASMO|BUN)_)?PUBLIC)_/;
const MODE_NAME =
  /(?:^|_)(?:ENV|ENVIRONMENT|MODE|STAGE|LEVEL|DEBUG|DRIVER|DIALECT|CONNECTION|CHANNEL|FORMAT|REGION|LOCALE|LANG|TZ|TIMEZONE|PROVIDER|ADAPTER|BACKEND|PROTOCOL|SCHEME|VERSION|MODEL|TYPE|HOST|HOSTS|HOSTNAME|DOMAIN|DIR|PATH|FILE)$/i;
const MODE =
  /^(?:dev|development|test|testing|staging|prod|production|local|localhost|trace|debug|info|warn|warning|error|silent|verbose)$/i;
const QUANTITY = /^\d{1,6}(?:\.\d{1,3})?(?:ms|[smhdw]|[kmg]i?b)?$/i;
const URL_PARTS = /^((?:[a-z][\w+.-]*:)+\/\/)(?:(\S*)@)?([^\s/?#@]*)([^\s?#]*)(\S*)$|^(?:file|sqlite):[\w./:-]+$/i;
/** A name that is secret only because such a URL tends to hold a password. */
const ADDRESS_NAME = /(?<!(?:HOOK|SECRET|PRIVATE)_)(?:UR[IL]|ENDPOINT|DSN|ISSUER|DOMAIN)$/i;

/** These providers document the keys as meant for browsers. */
function isBrowserKey(name: string, value: string): boolean {
  const claims = Buffer.from(value.split(".")[1] ?? "", "base64url").toString();
  return /"role":"anon"/.test(claims) || (/FIREBASE|MAPS/.test(name) && /^AIza[\w-]+$/.test(value));
}

const isToken = (text: string): boolean => looksRandom(text) || holdsShapedSecret(text);

/** Undefined where the value is no URL. */
function credentialsInUrl(name: string, value: string): string[] | undefined {
  const [whole, , login = "", host = "", path = "", query = ""] = (!/\s/.test(value) && URL_PARTS.exec(value)) || [];
  if (whole === undefined || /[;=]/.test(host)) return undefined;
  const [, user = "", password] = /^([^:]*)(?::(.*))?$/.exec(login) ?? [];
  const isHook = isSecretVariable(name) && !ADDRESS_NAME.test(name);
  const segments = path.split("/").filter(Boolean);
  const parameters = [...query.matchAll(/[?&#;]([^=&#;]*)=?([^&#;]*)/g)].flatMap(([, key = "", given = ""]) =>
    isToken(key)
      ? key
      : (isSecretVariable(key) || /^(?:sig|signature|pwd|code)$/i.test(key) || isToken(given)) &&
          !isMereSetting(key, given)
        ? given
        : [],
  );
  return [
    ...(password ? [password] : []),
    ...(isToken(user) || (!password && /^https?:/i.test(value)) ? [user] : []),
    ...segments.filter((segment, index) => isToken(segment) || (isHook && index === segments.length - 1)),
    ...parameters,
  ].filter(Boolean);
}

function isPlain(name: string, value: string): boolean {
  if (isMereSetting(name, value)) return true;
  if (isSecretVariable(name) || /(?:^|_)(?:PIN|CODE|OTP|CVV|SALT|PW)$/i.test(name)) return false;
  return (
    QUANTITY.test(value) ||
    MODE.test(value) ||
    (MODE_NAME.test(name) && /^[\w.,:/*[\]-]+$/.test(value) && !looksRandom(value))
  );
}

/** The pieces of an env file's value that code must not see: none, the credentials in a URL, or all of it. */
export function secretPieces(name: string, value: string): string[] {
  if (value.length > MAX_EXAMINED) return [value];
  const inUrl = credentialsInUrl(name, value);
  const hasShape = holdsShapedSecret(value) || /:\/\/[^\s/@]*:[^\s@]+@/.test(value);
  if (PUBLISHED.test(name) && (!hasShape || isBrowserKey(name, value))) return [];
  if (inUrl && (inUrl.length > 0 || !hasShape)) return inUrl;
  return value === "" || (!hasShape && isPlain(name, value)) ? [] : [value];
}

/**
 * Whether the value can be masked wherever it is printed. A short or wordlike one, such as `postgres`, also occurs
 * where it is no secret, and masking it there would give it away.
 */
export const isDistinctive = (name: string, value: string): boolean =>
  isToken(value) || (isSecretVariable(name) && value.length >= 6 && !/^[a-z]{0,11}$|^\d{0,7}$/.test(value));

const ASSIGNED = /(?<![\w.-])([\w.-]{1,100})["']?[ \t]*[=:][ \t]*["']?(?:(?:bearer|basic|token) )?([^\s"',]+)/gi;
const AFTER_OPTION = /"--?([\w-]+)",\s*"([^"]+)"/g;
const IN_HEADER = /authorization["']?\s*:\s*["']?(?:bearer|basic|token) ([^\s"']+)/gi;

/** The tokens in a settings file of any format. References to variables are none. */
export function tokensIn(text: string): string[] {
  const labelled = [...text.matchAll(ASSIGNED), ...text.matchAll(AFTER_OPTION)].flatMap(
    ([, label = "", value = ""]) => {
      const name = label.replace(/(?<=[a-z])(?=[A-Z])|[.-]/g, "_");
      const isSecret =
        isSecretVariable(name) && !/helper$|^signing_?key$/i.test(name) && !/^[~./]|:\/\/|[(*]/.test(value);
      return isSecret && !isMereSetting(name, value) && isDistinctive(name, value) ? value : [];
    },
  );
  const words = text.match(/[^\s"',=]+/g) ?? [];
  const urls = text.match(/\b[a-z][\w+.-]{0,30}:\/\/[^\s"',]{1,2000}/gi) ?? [];
  const found = [
    ...labelled,
    ...[...text.matchAll(IN_HEADER)].map(([, value = ""]) => value),
    ...words.filter((word) => !word.includes("://") && holdsShapedSecret(word)),
    ...urls
      .filter((url) => /@|\?/.test(url) || holdsShapedSecret(url))
      .flatMap((url) => credentialsInUrl("URL", url) ?? [])
      .filter((piece) => isToken(piece) || (text.includes(`:${piece}@`) && isDistinctive("PASSWORD", piece))),
  ];
  return [...new Set(found)].filter((value) => !/^[$<{[]|\$\{/.test(value));
}
