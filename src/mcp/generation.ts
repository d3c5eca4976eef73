import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  PROTOCOL_VERSION_META_KEY,
} from "@modelcontextprotocol/client";
import { asObject, type JsonObject } from "../model/json.js";
import type { Request } from "./message.js";

const ENVELOPE_KEYS = [PROTOCOL_VERSION_META_KEY, CLIENT_INFO_META_KEY, CLIENT_CAPABILITIES_META_KEY];

/** From 2026-07-28 on there is no handshake, and each request says who sends it. */
export const isStateless = ({ params }: Request): boolean =>
  typeof asObject(params._meta)[PROTOCOL_VERSION_META_KEY] === "string";

export const capabilitiesIn = ({ params }: Request): unknown => asObject(params._meta)[CLIENT_CAPABILITIES_META_KEY];

/** What a request of the proxy's own must carry to pass for one of the same client's. */
export function envelopeOf(request: Request): JsonObject {
  const meta = asObject(request.params._meta);
  return isStateless(request) ? { _meta: Object.fromEntries(ENVELOPE_KEYS.map((key) => [key, meta[key]])) } : {};
}
