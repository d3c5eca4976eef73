// One request and its response, on their way through the proxy: real values go out, and stand-ins come back.
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { anyOf, openEnd } from "../../model/text-search.js";
import { toBytes } from "../../platform/bytes.js";
import type { Secret, Swap } from "../secrets/secret.js";

/** What replaces each text. Both are bytes, held one to a character. */
type Table = ReadonlyMap<string, string>;
type Encoding = (text: string) => string;

const inJson: Encoding = (text) => toBytes(JSON.stringify(text).slice(1, -1));
const inUrl: Encoding = (text) => new URLSearchParams({ _: text }).toString().slice(2).replaceAll("+", "%20");
const ENCODINGS = [toBytes, inJson, inUrl, (text: string) => inJson(text).replaceAll("/", "\\/")];

/** Stand-ins, however the client wrote them, to real values as this part of a request needs them. */
const outward = (swaps: readonly Swap[], encode: Encoding): Table =>
  new Map(swaps.flatMap(({ real, standIn }) => [toBytes, encode].map((written) => [written(standIn), encode(real)])));

function replaced(text: string, table: Table): string {
  return table.size === 0 ? text : text.replace(anyOf(table.keys()), (found) => table.get(found) ?? found);
}

/** Replaces in a stream, also where a text is split between chunks. */
function replacing(table: Table): Transform {
  const pattern = anyOf(table.keys());
  let held = "";
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      const text = held + chunk.toString("latin1");
      const open = openEnd(text, table.keys());
      const cut = [...text.matchAll(pattern)].find((match) => match.index + match[0].length > open)?.index ?? open;
      held = text.slice(Math.min(cut, open));
      done(null, Buffer.from(replaced(text.slice(0, text.length - held.length), table), "latin1"));
    },
    flush: (done) => done(null, Buffer.from(replaced(held, table), "latin1")),
  });
}

const BASIC = /(?<=^basic +)[\w+/]+=*$/i;
const decoded = (base64: string): string => Buffer.from(base64, "base64").toString("latin1");
const encoded = (bytes: string): string => Buffer.from(bytes, "latin1").toString("base64");

const mapValues = (headers: IncomingHttpHeaders, change: (value: string) => string): IncomingHttpHeaders =>
  Object.fromEntries(
    Object.entries(headers).map(([name, value = ""]) => [
      name,
      Array.isArray(value) ? value.map(change) : change(value),
    ]),
  );

/** The secrets whose stand-ins are in these bytes. */
export const secretsIn = (text: string, secrets: readonly Secret[]): Secret[] =>
  secrets.filter(({ swaps }) => swaps.some(({ standIn }) => ENCODINGS.some((as) => text.includes(as(standIn)))));

/** A request's path and headers as one text, with a basic login decoded. */
export const headOf = ({ url, headers }: IncomingMessage): string =>
  [url, ...Object.values(headers), decoded(BASIC.exec(headers.authorization ?? "")?.[0] ?? "")].join("\n");

export class Exchange {
  /** Real values, in every form in which the host may repeat them, to their stand-ins. */
  private readonly inward: Map<string, string>;

  constructor(private readonly swaps: readonly Swap[]) {
    this.inward = new Map(swaps.flatMap(({ real, standIn }) => ENCODINGS.map((as) => [as(real), as(standIn)])));
  }

  /** Keeps a credential that the proxy itself added out of the response. */
  conceal(real: string): void {
    this.inward.set(real, "*".repeat(real.length));
  }

  path(path: string): string {
    return replaced(path, outward(this.swaps, inUrl));
  }

  requestHeaders(headers: IncomingHttpHeaders): IncomingHttpHeaders {
    const table = outward(this.swaps, toBytes);
    if (table.size === 0) return headers;
    const inBasic = (given: string): string => {
      const real = replaced(decoded(given), table);
      if (real === decoded(given)) return given;
      this.inward.set(encoded(real), given);
      return encoded(real);
    };
    // A compressed response could repeat the value unseen.
    return mapValues({ ...headers, "accept-encoding": "identity" }, (value) =>
      replaced(value, table).replace(BASIC, inBasic),
    );
  }

  /** Undefined where there is nothing to replace. */
  requestBody({ "content-type": type = "" }: IncomingHttpHeaders): Transform | undefined {
    const encode = /json/i.test(type) ? inJson : /urlencoded/i.test(type) ? inUrl : toBytes;
    return this.swaps.length > 0 ? replacing(outward(this.swaps, encode)) : undefined;
  }

  responseText(text: string): string {
    return replaced(text, this.inward);
  }

  /** The response's headers, and the steps that its body goes through. */
  response(headers: IncomingHttpHeaders, hasBody: boolean): { headers: IncomingHttpHeaders; steps: Transform[] } {
    if (this.inward.size === 0) return { headers, steps: [] };
    const shown = mapValues(headers, (value) => this.responseText(value));
    if (!hasBody) return { headers: shown, steps: [] };
    const compression = headers["content-encoding"]?.toLowerCase() ?? "";
    const unpack =
      compression === "br" ? createBrotliDecompress : /^(?:x-)?gzip$|^deflate$/.test(compression) && createUnzip;
    if (unpack) delete shown["content-encoding"];
    if (unpack || [...this.inward].some(([from, to]) => from.length !== to.length)) delete shown["content-length"];
    return { headers: shown, steps: [...(unpack ? [unpack()] : []), replacing(this.inward)] };
  }
}
