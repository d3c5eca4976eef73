import { timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { LIMITS } from "../../model/call.js";
import { randomId } from "../../platform/hash.js";
import type { Service } from "./service.js";
import { type ClientCall, callOf, encodeAnswer, FieldReader, padAttempt, SECRET_BYTES } from "./wire.js";

export interface Listener {
  /** The line for the owner-only file: port, hello and proof. */
  readonly address: string;
  /** When a client last showed the hello. */
  lastUsed(): number;
  /** Takes no more calls, and resolves when those under way are answered. */
  close(): Promise<void>;
}

const HELLO_TIMEOUT_MS = 2000;
const CALL_TIMEOUT_MS = 25_000;
const SIGN_OF_LIFE_MS = 1000;
/** Past the hook's own limit, so that the hook gives the refusal. */
const MAX_BYTES = 2 * LIMITS.callBytes;

function serve(socket: Socket, hello: Buffer, proof: string, service: Service, used: () => void): void {
  const reader = new FieldReader();
  let attempt: string | undefined;
  const fail = (): void => void socket.destroy();
  let timer = setTimeout(fail, HELLO_TIMEOUT_MS);
  socket.on("error", fail).on("close", () => clearTimeout(timer));

  const greet = (): void => {
    used();
    clearTimeout(timer);
    timer = setTimeout(fail, CALL_TIMEOUT_MS);
    attempt = padAttempt(service.newAttempt());
    socket.write(proof + attempt);
    // While the client sends its call.
    service.isOutdated();
  };

  const respond = async (call: ClientCall, name: string): Promise<void> => {
    clearTimeout(timer);
    timer = setInterval(() => socket.write("\0"), SIGN_OF_LIFE_MS);
    const hungUp = new AbortController();
    socket.once("close", () => hungUp.abort());
    const answer = await service.answer(call, name, hungUp.signal);
    clearTimeout(timer);
    timer = setTimeout(fail, CALL_TIMEOUT_MS);
    socket.end(encodeAnswer(answer));
  };

  socket.on("data", function receive(chunk: Buffer) {
    reader.push(chunk);
    const [given, ...fields] = reader.fields;
    const call = callOf(fields);
    if (reader.size > (attempt ? MAX_BYTES : hello.length + 1)) {
      fail();
    } else if (!attempt) {
      if (given?.length === hello.length && timingSafeEqual(given, hello)) greet();
      else if (given) fail();
    } else if (call) {
      socket.off("data", receive);
      respond(call, attempt).catch(fail);
    } else {
      // Bash writes in small pieces and waits for each to be acknowledged. A byte back spares it a 40 ms delay.
      socket.write("\0");
    }
  });
}

/** Listens on a free loopback port, with new secrets. */
export async function listen(service: Service): Promise<Listener> {
  const [hello, proof] = [randomId(SECRET_BYTES), randomId(SECRET_BYTES)];
  let lastUsed = Date.now();
  const used = (): void => {
    lastUsed = Date.now();
  };
  const server = createServer({ noDelay: true }, (socket) => serve(socket, Buffer.from(hello), proof, service, used));
  server.maxConnections = 512;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    address: `${(server.address() as AddressInfo).port} ${hello} ${proof}`,
    lastUsed: () => lastUsed,
    close: () => new Promise((resolve) => server.close(() => resolve())),
  };
}
