const BASE58 = "[1-9A-HJ-NP-Za-km-z]";

/** Shapes that only a key has: PEM, extended and wallet-import keys, Stellar and XRP seeds, Nostr, Sui and age keys. */
const KEY = new RegExp(
  String.raw`-----BEGIN [A-Z ]{0,30}PRIVATE KEY|\b(?:[xtyz]prv${BASE58}{100,}|[5KL9c]${BASE58}{50,51}|S[A-Z2-7]{55}|` +
    String.raw`sEd${BASE58}{28}|(?:nsec|suiprivkey)1[a-z\d]{50,}|AGE-SECRET-KEY-\w+)\b`,
);

/** Shapes that a key shares with a hash or a signature: 32 or 64 bytes in hex, base58 or base64. */
const KEY_OR_HASH = new RegExp(String.raw`\b(?:(?:0x)?(?:[\da-fA-F]{64}){1,2}|${BASE58}{86,88})\b|^[\w+/]{43}=$`);
const HASH_FIELD = /hash|digest|sha\d|checksum|signature|tx_?id|nonce|salt|root$|public|pub_?key|calldata/i;

const KEY_FIELD = /priv(?:ate)?[_-]?key$|secret(?:[_-]?key)?$|seed(?:[_-]?phrase)?$|mnemonic$/i;
const MAX_ALIAS_LENGTH = 31;

/** What a seed phrase is made of. The commonest English words are in none, which tells a sentence from one. */
const SEED_WORD = /^(?!(?:the|and|for|with|from|are|was|not|has|but|our|your)$)[a-z]{3,8}$/i;
const MIN_SEED_WORDS = 12;

function hasSeedPhrase(text: string): boolean {
  let run = 0;
  return text.split(/[\s,:="']+/).some((word) => {
    run = SEED_WORD.test(word) ? run + 1 : 0;
    return run >= MIN_SEED_WORDS;
  });
}

const isByte = (item: unknown): boolean => typeof item === "number" && item >= 0 && item < 256;

function isRawKey(value: unknown, field: string): boolean {
  if (Array.isArray(value)) {
    if (value.every((item) => typeof item === "string")) return hasSeedPhrase(value.join(" "));
    return (value.length === 32 || value.length === 64) && value.every(isByte) && !HASH_FIELD.test(field);
  }
  if (typeof value !== "string") return false;
  if (KEY.test(value) || hasSeedPhrase(value)) return true;
  return KEY_FIELD.test(field) ? value.length > MAX_ALIAS_LENGTH : KEY_OR_HASH.test(value) && !HASH_FIELD.test(field);
}

/** A copy of JSON data with each raw private key or seed taken out, and the fields that held one. */
export function withoutRawKeys(input: unknown): { readonly input: unknown; readonly fields: readonly string[] } {
  const fields = new Set<string>();
  const scrub = (value: unknown, field: string): unknown => {
    if (isRawKey(value, field)) {
      fields.add(field);
      return "[redacted]";
    }
    if (Array.isArray(value)) return value.map((item) => scrub(item, field));
    if (value === null || typeof value !== "object") return value;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, scrub(item, name)]));
  };
  return { input: scrub(input, ""), fields: [...fields] };
}
