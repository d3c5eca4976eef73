// Reads an env file, and writes the version of it that contained code sees.
import { parse } from "dotenv";
import { looksRandom } from "../../model/secret-shapes.js";
import { anyOf } from "../../model/text-search.js";
import { secretPieces } from "../../policy/secret-values.js";
import type { Secret, Swap } from "./secret.js";
import type { StandIns } from "./stand-in.js";

export type Settings = Readonly<Record<string, string>>;

/** The last line of a key that was pasted without quotes ends in `=`, and would pass for a name. */
export const settingsIn = (text: string): Settings =>
  Object.fromEntries(
    Object.entries(parse(text)).filter(
      ([name, value]) => !(/^=*$/.test(value) && (looksRandom(name) || /^(?=.*[a-z])(?=.*[A-Z])[^_]+$/.test(name))),
    ),
  );

/** A value without its references to other settings, which the program that reads it will fill in. */
function literalParts(value: string, settings: Settings): string[] {
  const marked = value.replace(/\$\{\w+(?:\}|:?-)|\$(\w+)/g, (whole, bare?: string) =>
    bare === undefined || Object.hasOwn(settings, bare) ? "\0" : whole,
  );
  return marked === value ? [value] : marked.split(/\0|\}/).filter((part) => /[a-z\d]{3}/i.test(part));
}

/** The secret pieces of one value. A path or a word that merely follows a reference is none. */
export function piecesOf(name: string, value: string, settings: Settings = {}): string[] {
  return secretPieces(name, value).flatMap((piece) =>
    literalParts(piece, settings).filter((part) => part === piece || !/^[/:]/.test(part) || looksRandom(part)),
  );
}

/** The value as code sees it. A password such as `postgres` may also be a URL's scheme, user and path, which stay. */
export function withStandIns(value: string, swaps: readonly Swap[]): string {
  return swaps.reduce((shown, { real, standIn }) => {
    const isWord = real !== value && !looksRandom(real);
    const [before, after] = [
      [":", "@"],
      ["//", "@"],
      ["=", ""],
    ].find(([a, b]) => isWord && shown.includes(a + real + b)) ?? ["", ""];
    return shown.split(before + real + after).join(before + standIn + after);
  }, value);
}

/** One line, with the `export` and the quotes that the setting has in the real file. */
function lineFor(name: string, value: string, real: string, text: string): string {
  const written = new RegExp(`^\\s*(export\\s+)?${anyOf([name]).source}[ \\t]*[=:][ \\t]*(['"\`]?)`, "gm");
  const [, exported, quote = ""] = [...text.matchAll(written)].at(-1) ?? [];
  const isEscaped = quote === '"' && !text.replace(/\r\n?/g, "\n").includes(real);
  return `${exported ? "export " : ""}${name}=${quote}${isEscaped ? value.replaceAll("\n", "\\n") : value}${quote}\n`;
}

export interface EnvFileView {
  /** Comments are left out, since people keep old secrets in them. */
  readonly text: string;
  readonly secrets: readonly Secret[];
}

/** `templates` are the committed examples of this file. A value that one of them gives is no secret. */
export function viewEnvFile(
  file: string,
  text: string,
  templates: readonly Settings[],
  standIns: StandIns,
): EnvFileView {
  const settings = settingsIn(text);
  const lines = Object.entries(settings).map(([name, value]) => {
    const isExample = templates.some((template) => template[name] === value);
    const swaps = (isExample ? [] : piecesOf(name, value, settings)).map((real) => ({
      real,
      standIn: standIns.of(real),
    }));
    return { secret: { name, file, swaps }, line: lineFor(name, withStandIns(value, swaps), value, text) };
  });
  return {
    text: lines.map(({ line }) => line).join(""),
    secrets: lines.map(({ secret }) => secret).filter(({ swaps }) => swaps.length > 0),
  };
}
