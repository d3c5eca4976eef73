// A file name is any bytes. It is held as text with raw bytes (see `model/raw-bytes.ts`), or one byte to a character.
import { holdsRawBytes, RAW_BYTES, rawByte, valueOfRawByte } from "../model/raw-bytes.js";

/** In bytes held one to a character: well-formed UTF-8, or else one byte that is not. */
const SEQUENCE =
  /((?:[\xc2-\xdf]|\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf])[\x80-\xbf])|[\x80-\xff]/g;

/** Text from which `encode` gives the same bytes back. */
export function decode(bytes: Buffer): string {
  const text = bytes.toString();
  if (!text.includes("\uFFFD")) return text;
  return bytes
    .toString("latin1")
    .replace(SEQUENCE, (found, valid) =>
      valid ? Buffer.from(found, "latin1").toString() : rawByte(found.charCodeAt(0)),
    );
}

export function encode(text: string): Buffer {
  if (!holdsRawBytes(text)) return Buffer.from(text);
  const parts = text.split(RAW_BYTES);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.from([...part].map(valueOfRawByte)) : Buffer.from(part))),
  );
}

/** A path as `node:fs` takes it. Given the string, it would put U+FFFD for each raw byte, and so name another file. */
export const systemPath = <Path>(path: Path): Path | Buffer =>
  typeof path === "string" && holdsRawBytes(path) ? encode(path) : path;

/** Raw bytes that were joined may spell a character. This gives the one spelling that a listing has. */
export const canonical = (text: string): string => (holdsRawBytes(text) ? decode(encode(text)) : text);

/** Bytes held one to a character, so that any file name or output survives being a string. */
export const toBytes = (text: string): string => encode(text).toString("latin1");
export const fromBytes = (bytes: string): string => decode(Buffer.from(bytes, "latin1"));
