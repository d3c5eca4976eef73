import { redact } from "../../model/redact.js";

export const HIDDEN = "[redacted]";

const VALUE = String.raw`(?:''[^']+''|\\?"[^"]*"|'[^']*'|[^\s'"])+`;
const HARMLESS = /^(?:\*+|\d{1,2}|true|false)$/;
const PLAIN_VARIABLES = "NODE_ENV|RAILS_ENV|MIX_ENV|CI|DEBUG|RUST_LOG|RUST_BACKTRACE|PATH|PYTHONPATH|PORT|LANG|TZ";

/** A rule is kept for years and often committed, so more is hidden here than in the ledger. The first group stays. */
const LABELLED: readonly RegExp[] = [
  String.raw`((?:^|[\s(;&|"'])(?!(?:${PLAIN_VARIABLES})=)(?:[A-Z_][A-Z\d_]*|\w*(?:pass|pw|key|auth)\w*)=)${VALUE}`,
  String.raw`(^\w+=)(?<!^(?:${PLAIN_VARIABLES})=)${VALUE}`,
  String.raw`(\b(?:redis-cli\b.{0,200}?\s-a|(?:sqlcmd|unzip|zip)\b.{0,200}?\s-P|ldap\w+.{0,200}?\s-w) ?)${VALUE}`,
  String.raw`(\b(?:mongo\w*|login|sshpass|mysql\w*)\b.{0,200}?\s-p ?)(?!-)${VALUE}`,
  String.raw`(\s--?(?:pass|pwd|passwd|passin|passout|storepass|auth)[ =])(?!-)${VALUE}`,
  String.raw`(\b(?:PASSWORD|password|IDENTIFIED BY|identified by) )(?:''[^']+''|'[^']+')`,
  String.raw`(\b(?:echo|printf) )${VALUE}(?= *\| *(?:sudo -S|.{0,100}--password-stdin|chpasswd))`,
  String.raw`(\b(?:set|add) +[\w.:/-]*(?:[Tt]oken|[Ss]ecret|[Pp]assword|_key|TOKEN|SECRET|PASSWORD|_KEY)\w* +)(?!-)${VALUE}`,
  String.raw`((?:[Pp]assw(?:or)?d|[Ss]ecret|[Tt]oken|[Aa]pi[_-]?[Kk]ey)(?:\\*["']+ ?: ?\\*["']*|: ?\\*["']*|=\\*["']+))[^\s\\"']+`,
].map((source) => new RegExp(source, "g"));

/** The text with `HIDDEN` in place of whatever may be a password. A wildcard or a switch is none. */
export function hidePasswords(text: string): string {
  const [, body = text, ending = ""] = /^(.*?)(:\*)?$/s.exec(text) ?? [];
  const hidden = LABELLED.reduce(
    (result, pattern) =>
      result.replace(pattern, (found, label: string) =>
        HARMLESS.test(found.slice(label.length)) ? found : label + HIDDEN,
      ),
    body,
  );
  // A `$` marks a value as not literal, which keeps a wildcard from being taken for a secret.
  const starred = hidden.replace(/(?<=[\s=:]|-p)\*(?=\s|$)/g, "$\0");
  return redact(starred).replaceAll("$\0", "*") + ending;
}
