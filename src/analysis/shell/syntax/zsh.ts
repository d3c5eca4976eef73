import type { WordPart } from "./syntax.js";

/** Whether zsh gives a meaning to what is plain text to bash: `=cmd`, `$~x`, `$x[1]`, `$x:h`, `~"/a"`. */
export function meansMoreInZsh(parts: readonly WordPart[], quoted = false): boolean {
  return parts.some((part, index) => {
    const next = parts[index + 1];
    switch (part.type) {
      case "DoubleQuoted":
        return meansMoreInZsh(part.parts, true);
      case "LocaleString":
        return true;
      case "AnsiCQuoted":
        return part.text !== "$'\\0'" && /\\(?:0{1,3}(?![0-7])|[xuU]0+(?![\da-fA-F])|c@)/.test(part.text);
      case "SimpleExpansion":
        if (/^\$(?:#[\w@*$#?!-]|\d\d)/.test(part.text + (next?.text ?? ""))) return true;
        return /^(?:\[|:[aAcehlPqQrstu&])/.test(next?.text ?? "");
      case "Literal":
        if (/(?<!\\)\$[=~^+]+[\w{]/.test(part.text)) return true;
        if (quoted) return false;
        // zsh looks for a tilde after quotes and parameters are gone.
        if (index > 0) return /^~(?:\/|$)/.test(part.text);
        return (
          /^\{\w+\}$|^=[\w./]|^~[\w.+-]*[\\:]/.test(part.text) || (next !== undefined && /^~[\w.+-]*$/.test(part.text))
        );
      default:
        return false;
    }
  });
}

/** zsh expands braces after lists and substitutions, not before, and pairs them otherwise. */
export const bracesDifferInZsh = (text: string): boolean =>
  /\$\(|`|[{,]\$|\$\{?[@*]|\[[@*]\]|\{[^,{}]*\}[^{]*\}/.test(text);
