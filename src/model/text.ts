/** Agent-written text as a person may safely see it: control, bidi and invisible characters are spelled out. */
export const visible = (text: string): string =>
  /^[ -~]*$/.test(text)
    ? text
    : text.replace(
        /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]|(?! )\p{Zs}/gu,
        (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`,
      );

/** One shell word that stands for exactly `text`. */
export const shellQuote = (text: string): string =>
  /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(text) && !/^\w+\+?=/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

export const abridge = (text: string, maxLength: number): string =>
  text.length <= maxLength ? text : `${text.slice(0, maxLength - 1)}…`;

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
