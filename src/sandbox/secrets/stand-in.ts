// Makes the value that contained code sees in place of a secret one.
import { createHmac, createPrivateKey, generateKeyPairSync, hkdfSync, type KeyObject } from "node:crypto";
import { SHAPES } from "../../model/secret-shapes.js";
import { randomId } from "../../platform/hash.js";
import { keepKey, keptKey } from "../kept.js";

const DIGITS = "0123456789";
const LOWER = "abcdefghijklmnopqrstuvwxyz";
/** The first that holds every letter and digit of a value is its stand-in's too. */
const ALPHABETS = [DIGITS, LOWER, `${DIGITS}abcdef`, LOWER + DIGITS, LOWER + LOWER.toUpperCase() + DIGITS].flatMap(
  (alphabet) => (/[A-Z]/.test(alphabet) ? [alphabet] : [alphabet, alphabet.toUpperCase()]),
);
/** A shorter stand-in would turn up by chance in a request or a build. */
const MIN_LENGTH = 8;
const PREFIX = new RegExp(
  `^(?:${SHAPES.map(({ start }) => start).join("|")}|base64:|pk_(?:live|test)_|re_|AC(?=[\\da-f]{32}$))`,
);
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const JWT = /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/;
const PRIVATE_KEY = /^-----BEGIN (RSA |EC )?PRIVATE KEY-----/;

function keyLike(real: KeyObject): KeyObject {
  const { modulusLength = 2048, namedCurve = "P-256" } = real.asymmetricKeyDetails ?? {};
  if (real.asymmetricKeyType === "rsa")
    return generateKeyPairSync("rsa", { modulusLength: Math.min(modulusLength, 4096) }).privateKey;
  return (real.asymmetricKeyType === "ec" ? generateKeyPairSync("ec", { namedCurve }) : generateKeyPairSync("ed25519"))
    .privateKey;
}

/** A value always gets the same stand-in. It is derived with a key of the user's, so it tells nothing but its shape. */
export class StandIns {
  private seed: string | undefined;

  constructor(private readonly stateDir: string) {}

  of(value: string): string {
    return this.ofPrivateKey(value) ?? this.ofJson(value) ?? this.ofText(value);
  }

  private digest(value: string): Buffer {
    this.seed ??= keptKey(this.stateDir, "stand-ins") ?? keepKey(this.stateDir, "stand-ins", randomId(32));
    return createHmac("sha256", this.seed).update(value).digest();
  }

  /** Libraries parse a key as they start, so it has to be a real one. */
  private ofPrivateKey(value: string): string | undefined {
    const [header, kind] = PRIVATE_KEY.exec(value) ?? [];
    if (header === undefined) return undefined;
    const name = `stand-in-${this.digest(value).toString("hex", 0, 12)}`;
    const type = kind === "RSA " ? "pkcs1" : kind === "EC " ? "sec1" : "pkcs8";
    const make = (): string =>
      String(keyLike(createPrivateKey(value.replaceAll("\\n", "\n"))).export({ type, format: "pem" }));
    try {
      const pem = keptKey(this.stateDir, name) ?? keepKey(this.stateDir, name, make());
      return value.includes("\\n") ? pem.replaceAll("\n", "\\n") : pem;
    } catch {
      return undefined;
    }
  }

  private ofJson(value: string): string | undefined {
    if (!/^[[{]/.test(value)) return undefined;
    const replace = (key: string, item: unknown): unknown => {
      if (typeof item === "number") return Number(this.ofText(String(item))) || 0;
      return typeof item === "string" && item !== "" && key !== "type" ? this.of(item) : item;
    };
    try {
      return JSON.stringify(JSON.parse(value), replace);
    } catch {
      return undefined;
    }
  }

  private ofText(value: string): string {
    const block = this.digest(value);
    const noise = Buffer.from(hkdfSync("sha256", block, "", "", 4096));
    if (JWT.test(value)) {
      const claims = Buffer.from(JSON.stringify({ sub: noise.toString("hex", 0, 12) })).toString("base64url");
      return `${value.split(".")[0]}.${claims}.${noise.toString("base64url", 12, 44)}`;
    }
    const prefix = (/^-----BEGIN [A-Z ]+-----/.exec(value) ?? PREFIX.exec(value))?.[0] ?? "";
    const rest = value.slice(prefix.length);
    const used = [...rest.replace(/[^a-z\d]/gi, "")];
    const alphabet = ALPHABETS.find((each) => used.every((char) => each.includes(char))) ?? LOWER;
    const padded = alphabet === DIGITS && used.length > 0 ? rest : rest.padStart(MIN_LENGTH, "x");
    const isEmail = /^[\w.+-]+@[\w-]+\.[\w.-]+$/.test(value);
    const scrambled = [...padded].map((char, index) => {
      const isForm =
        /[-_.:,=\s]/.test(char) || (isEmail && char === "@") || (UUID.test(value) && (index === 14 || index === 19));
      const letters = isEmail ? LOWER : alphabet;
      return isForm ? char : letters.charAt((noise[index % noise.length] ?? 0) % letters.length);
    });
    const standIn = prefix + scrambled.join("");
    return standIn === value ? this.ofText(`${value}0`) : standIn;
  }
}
