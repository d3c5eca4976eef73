// Gemini CLI and Qwen Code load a project's `.env` into their own environment. Their shell and every command outside
// the sandbox inherit it, so a new one can run code, or switch the hook off, from the next session on.
import { createRequire } from "node:module";
import type { Site } from "../../model/site.js";
import { abridge } from "../../model/text.js";
import { entryAt, textAt } from "../../platform/files.js";
import { builtFile } from "../../platform/install.js";
import { nameOf } from "../../platform/paths.js";
import { fold, zoneOf } from "../../policy/places.js";
import { isEnvFileName } from "../../policy/secrets.js";
import { findBuiltIn } from "../../programs/catalog.js";
import { resolveExisting } from "../site.js";
import { CONNECTION_STRING, COSMETIC, GENERAL, PARTICULAR, REDIRECTING } from "../variables.js";

const OF_HOSTS = /^(?:GEMINI_|QWEN_|CODE_ASSIST_|SEATBELT_|(?:BUILD_)?SANDBOX)|^(?:OPENAI|ANTHROPIC)_BASE_URL$/;
/** A login or a name. `ENV` counts only in an interactive shell, and projects use it for their mode. */
const PLAIN_NAME =
  /(?:_|^PG)(?:ID|KEY|SECRET|TOKEN|PASSWORD|USER|USERNAME|NAME|DATABASE|PORT|REGION|BUCKET|PROJECT|LOCATION|MODEL|VERSION|EMAIL|(?:REDIRECT|CALLBACK)_UR[IL])$|^ENV$/;
const ADDRESS = /(?:HOST|UR[IL]|ENDPOINT|ADDR)$/;
const LOCAL_ADDRESS = /^(?:\w+:\/\/)?(?:[a-z][\w-]*|127\.0\.0\.1)(?::\d+)?(?:\/|$)/i;
const IDLE_SETTING = /^BROWSER=none$|^NODE_OPTIONS=(?:--(?:max-old-space-size=\d+|enable-source-maps) *)+$/;

const isOfService = (name: string): boolean =>
  [findBuiltIn(name.split("_", 1).join().toLowerCase())?.does].flat().includes("service-change");

function steers([name, value]: [string, string]): boolean {
  if (value === "" || COSMETIC.test(name) || PLAIN_NAME.test(name) || IDLE_SETTING.test(`${name}=${value}`))
    return false;
  if (ADDRESS.test(name) && LOCAL_ADDRESS.test(value)) return false;
  if ([GENERAL, PARTICULAR, OF_HOSTS].some((names) => names.test(name))) return true;
  return REDIRECTING.test(name) && !CONNECTION_STRING.test(name) && isOfService(name);
}

/** Whether a host on this machine would load a file at this path. */
export const isLoadedByHost = (site: Site, path: string): boolean =>
  fold(site, nameOf(path)) === ".env" &&
  ([".gemini", ".qwen"].some((name) => entryAt(`${site.home}/${name}`) !== undefined) ||
    site.hostFiles?.some((file) => nameOf(file) === ".env") === true);

/** What makes an env file's text harmful, in words that follow its name. Few calls need the parser, so it loads late. */
export function harmInSettings(text: string | undefined): string | undefined {
  if (text === undefined) return "cannot be read";
  const dotenv: typeof import("dotenv") = createRequire(builtFile("cli.js"))("dotenv");
  const [name] = Object.entries(dotenv.parse(text)).find(steers) ?? [];
  return name && `sets ${abridge(name, 80)}`;
}

/** The same for a new file. What it shares with an ordinary file by a link could later be changed unasked. */
export function harmInEnvFile(site: Site, path: string): string | undefined {
  if (!isLoadedByHost(site, path) || entryAt(path)?.isDirectory() !== false) return undefined;
  const real = resolveExisting(path);
  const isOwn = isEnvFileName(fold(site, nameOf(real))) && zoneOf(site, real) === "workspace";
  const stats = entryAt(real);
  return isOwn && stats?.nlink === 1 && !stats.isSymbolicLink() ? harmInSettings(textAt(real)) : "is a link";
}
