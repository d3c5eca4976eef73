import { RAW_BYTES, spellRawBytes, valueOfRawByte } from "./raw-bytes.js";

/** Agent-written text as a person may safely see it: control, bidi and invisible characters are spelled out. */
export const visible = (text: string): string =>
  /^[ -~]*$/.test(text)
    ? text
    : spellRawBytes(text).replace(
        /[\p{Cc}\p{Cs}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]|(?! )\p{Zs}/gu,
        (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`,
      );

const quoteText = (text: string): string =>
  /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(text) && !/^\w+\+?=/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** No text can carry raw bytes to a shell, so it prints them for itself. */
const quoteRawBytes = (bytes: string): string =>
  `"$(printf '${[...bytes].map((char) => `\\${valueOfRawByte(char).toString(8)}`).join("")}')"`;

/** One shell word that stands for exactly `text`. */
export const shellQuote = (text: string): string =>
  text
    .split(RAW_BYTES)
    .map((part, index) => (index % 2 ? quoteRawBytes(part) : quoteText(part)))
    .join("");

export const abridge = (text: string, maxLength: number): string =>
  text.length <= maxLength ? text : `${text.slice(0, maxLength - 1)}…`;

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
