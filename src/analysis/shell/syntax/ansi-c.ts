// The parser puts U+FFFD for a byte of `$'...'` that is not UTF-8, and that would name another file.
import { parse } from "unbash";
import { rawByte } from "../../../model/raw-bytes.js";
import { canonical } from "../../../platform/bytes.js";

const ESCAPE = /\\(?:x([89a-fA-F][\da-fA-F])|([2367][0-7]{2})|.)/gs;
/** A surrogate by its number, or the control character of one that is not ASCII. Shells write these as raw bytes. */
const UNCLEAR = /\\(?:u|U0{0,4})[dD][89a-fA-F][\da-fA-F]{2}|\\c[^ -~]/;

/** What a `$'...'` stands for. Undefined where its bytes cannot be told. */
export function ansiCText({ text, value }: { readonly text: string; readonly value: string }): string | undefined {
  if (UNCLEAR.test(text)) return undefined;
  if (!value.includes("\uFFFD")) return value;
  if (text.includes("\\c")) return undefined;
  const withRawBytes = text.replace(ESCAPE, (sequence, hex?: string, octal?: string) => {
    if (hex) return rawByte(Number.parseInt(hex, 16));
    return octal ? rawByte(Number.parseInt(octal, 8) & 0xff) : sequence;
  });
  const command = parse(withRawBytes).commands[0]?.command;
  const exact = command?.type === "Command" ? command.name?.value : undefined;
  return exact === undefined || exact.includes("\uFFFD") ? undefined : canonical(exact);
}
