// In a file name, a byte that is no part of a UTF-8 character is held as a lone surrogate, from U+DC80 to U+DCFF.
// No decoded text holds one, so each name has one spelling.

const BASE = 0xdc00;

/** A run of them, captured for `split`. With the `u` flag, half of a surrogate pair does not match. */
export const RAW_BYTES = /([\udc80-\udcff]+)/u;

export const holdsRawBytes = (text: string): boolean => RAW_BYTES.test(text);

export const rawByte = (value: number): string => String.fromCharCode(BASE + value);

export const valueOfRawByte = (char: string): number => char.charCodeAt(0) - BASE;

/** With each as `\xe9`, which is how a person sees it and how a rule names it. */
export const spellRawBytes = (text: string): string =>
  text.replace(/[\udc80-\udcff]/gu, (char) => `\\x${valueOfRawByte(char).toString(16)}`);
