/** A piece of a value that is kept from contained code, and what code sees in its place. */
export interface Swap {
  readonly real: string;
  readonly standIn: string;
}

/** A variable, or a setting of an env file, whose value is stood in for. */
export interface Secret {
  readonly name: string;
  /** The env file that sets it. Absent for a variable. */
  readonly file?: string;
  /** The whole value, or only its secret pieces, such as the password in a URL. */
  readonly swaps: readonly Swap[];
}

/** The user's login to one of their package registries. */
export interface Login {
  readonly host: string;
  readonly port: number;
  /** The start of the paths that it is for. */
  readonly path: string;
  /** The user's own settings reach this registry without TLS. */
  readonly allowsHttp: boolean;
  /** The whole `Authorization` header. */
  readonly authorization: string;
}

export const cargoVariable = (registry: string, setting: "INDEX" | "TOKEN"): string =>
  `CARGO_REGISTRIES_${registry.toUpperCase().replaceAll("-", "_")}_${setting}`;

/** The user and the password that Gradle gets, since it will not start without them. The proxy replaces that login. */
export const WITHHELD = "withheld";
export const WITHHELD_LOGIN = `Basic ${Buffer.from(`${WITHHELD}:${WITHHELD}`).toString("base64")}`;
