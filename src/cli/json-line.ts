const escaped = (char: string): string =>
  char.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** One line of JSON in which no character can act on a terminal. */
export function jsonLine(value: unknown): string {
  const text = JSON.stringify(value);
  return /[^ -~]/.test(text) ? text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, escaped) : text;
}
