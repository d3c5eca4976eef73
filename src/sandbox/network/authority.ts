// The certificate authority with which the proxy opens TLS. Only sandboxes trust it, and its key stays in the state directory.
import "reflect-metadata";
import { createPrivateKey, KeyObject, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import { createSecureContext, type SecureContext } from "node:tls";
import * as x509 from "@peculiar/x509";
import { BoundedMap, remembered } from "../../model/memory.js";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;
const MAX_CONTEXTS = 500;

const newKeys = (): Promise<webcrypto.CryptoKeyPair> =>
  webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);

const pemOf = (key: webcrypto.CryptoKey): string =>
  String(KeyObject.from(key).export({ type: "pkcs8", format: "pem" }));

/** A new authority: its certificate, then its key. Its dates hold whatever the clock said when it was made. */
export async function createAuthority(): Promise<string> {
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: "CN=Sallyport sandbox",
    notBefore: new Date("2020-01-01"),
    notAfter: new Date("2049-12-31"),
    signingAlgorithm: ALGORITHM,
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return `${certificate.toString("pem")}\n${pemOf(keys.privateKey)}`;
}

export class Authority {
  private readonly contexts = new BoundedMap<string, Promise<SecureContext>>(MAX_CONTEXTS);

  /** `pem` is what `createAuthority` gave. */
  constructor(private readonly pem: string) {}

  /** What a server needs to answer as this name or address. */
  contextFor(name: string): Promise<SecureContext> {
    return remembered(this.contexts, name, () => this.issue(name));
  }

  private async issue(name: string): Promise<SecureContext> {
    const issuer = new x509.X509Certificate(x509.PemConverter.decodeFirst(this.pem));
    const ownKey = createPrivateKey(this.pem).export({ type: "pkcs8", format: "der" });
    const keys = await newKeys();
    const certificate = await x509.X509CertificateGenerator.create({
      subject: "O=Sallyport sandbox",
      issuer: issuer.subject,
      notBefore: new Date(Date.now() - DAY_MS),
      notAfter: new Date(Date.now() + 365 * DAY_MS),
      signingAlgorithm: ALGORITHM,
      publicKey: keys.publicKey,
      signingKey: await webcrypto.subtle.importKey("pkcs8", ownKey, ALGORITHM, false, ["sign"]),
      extensions: [
        new x509.SubjectAlternativeNameExtension([{ type: isIP(name) ? "ip" : "dns", value: name }]),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
      ],
    });
    return createSecureContext({ cert: certificate.toString("pem"), key: pemOf(keys.privateKey) });
  }
}
