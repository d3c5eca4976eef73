// Redaction that keeps equal secrets equal, so that two redacted texts can still be compared.
import { MARK, redactWith } from "../model/redact.js";
import { sha256 } from "./hash.js";

const TAG = /\[redacted [\da-f]{16}\]/g;

/** Redacts texts under one salt, with a tag for each line of a secret, so that lines keep their numbers. */
export class Tagger {
  private readonly values = new Map<string, string>();

  constructor(private readonly salt: string) {}

  hide(text: string): string {
    return redactWith(text, (value) =>
      value.replace(/[^\r\n]+/g, (line) => {
        const tag = `[redacted ${sha256(`${this.salt} ${line}`).slice(0, 16)}]`;
        this.values.set(tag, line);
        return tag;
      }),
    );
  }

  /** Puts back the secrets that this tagger has itself hidden. */
  restore(text: string): string {
    // A quoted token is hidden twice: for its shape, and then with its quotes for its label.
    return text.replace(TAG, (tag) => (this.values.has(tag) ? this.restore(this.values.get(tag) ?? "") : tag));
  }
}

export const tagsIn = (text: string): string[] => text.match(TAG) ?? [];

/** The text as a person sees it. A secret for which `isNew` holds is marked so. */
export const untagged = (text: string, isNew: (tag: string) => boolean): string =>
  text.replace(TAG, (tag) => (isNew(tag) ? "[redacted: a new value]" : MARK));
