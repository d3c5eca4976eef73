import type { IncomingMessage } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { createMiddleware } from "hono/factory";
import * as v from "valibot";
import { SallyportError } from "../model/errors.js";
import { VERSION } from "../model/install.js";
import { asObject, type JsonObject } from "../model/json.js";
import type { Daemon, Visit } from "./daemon.js";
import { faultOf, readWith } from "./faults.js";
import { DAEMON_LIMITS } from "./limits.js";
import type { Metrics } from "./metrics.js";
import { pageRoutes } from "./page.js";
import type { Failure } from "./protocol.js";
import { errorResponse, type Rpc } from "./rpc.js";
import { signIn } from "./sign-in.js";
import { authenticate } from "./tokens.js";

interface Env {
  readonly Bindings: HttpBindings;
  readonly Variables: { readonly visit: Visit };
}

const MAX_SIGN_IN_BYTES = 1024;

export const bearerOf = ({ headers }: IncomingMessage): string | undefined =>
  /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];

/** The status and body that tell of an error: as JSON-RPC at `/rpc`, and plainly elsewhere. */
export function refusalOf(path: string | undefined, error: unknown): { status: number; body: string } {
  const { status, code, message } = faultOf(error);
  const failure: Failure = { error: { code, message } };
  return { status, body: JSON.stringify(path === "/rpc" ? errorResponse(null, error) : failure) };
}

const limitedTo = (maxSize: number): ReturnType<typeof bodyLimit> =>
  bodyLimit({
    maxSize,
    onError() {
      throw new SallyportError("input-too-large", `The body is too large: the limit is ${maxSize} bytes.`);
    },
  });

async function jsonBody(c: Context): Promise<JsonObject> {
  const text = await c.req.text();
  try {
    return asObject(JSON.parse(text || "{}"));
  } catch {
    throw new SallyportError("input-invalid", "The body is not JSON.");
  }
}

function refuse(error: unknown, c: Context): Response {
  const { status, body } = refusalOf(c.req.path, error);
  const challenge = status === 401 && { "www-authenticate": "Bearer" };
  return new Response(body, { status, headers: { "content-type": "application/json", ...challenge } });
}

/** Everything that is served over plain HTTP. */
export function routes({ keeper }: Daemon, rpc: Rpc, metrics: Metrics): Hono<Env> {
  const { database } = keeper;
  const limited = limitedTo(DAEMON_LIMITS.bodyBytes);
  // Before the body is read, so that a stranger cannot make the daemon hold one.
  const known = createMiddleware<Env>(async (c, next) => {
    c.set("visit", { token: await authenticate(database, bearerOf(c.env.incoming)), signal: c.req.raw.signal });
    await next();
  });

  return new Hono<Env>()
    .get("/api/health", (c) =>
      database.all("SELECT 1").then(
        () => c.json({ ok: true, status: "ok", version: VERSION }),
        () => c.json({ ok: false, status: "store-unavailable", version: VERSION }, 503),
      ),
    )
    .post("/api/session", limitedTo(MAX_SIGN_IN_BYTES), async (c) => {
      const { secret } = readWith(v.object({ secret: v.string() }), await jsonBody(c));
      return c.json(await signIn(database, secret));
    })
    .post("/rpc", known, limited, async (c) => {
      const reply = await rpc.receive(await c.req.text(), async () => c.var.visit);
      return reply === null ? c.body(null, 204) : c.json(reply);
    })
    .get("/api/permissions", known, async (c) => c.json(await rpc.call("permission.list", {}, c.var.visit)))
    .post("/api/permissions", known, limited, async (c) =>
      c.json(await rpc.call("permission.grant", await jsonBody(c), c.var.visit)),
    )
    .delete("/api/permissions/:id?", known, limited, async (c) => {
      const { id, rule } = { ...(await jsonBody(c)), ...c.req.query(), ...c.req.param() } as JsonObject;
      return c.json(await rpc.call("permission.revoke", { id: id ?? rule }, c.var.visit));
    })
    .get("/metrics", known, async (c) =>
      c.body(await metrics.registry.metrics(), 200, { "content-type": metrics.registry.contentType }),
    )
    .route("/", pageRoutes())
    .notFound((c) => refuse(new SallyportError("not-found", "There is no such route. JSON-RPC is at POST /rpc."), c))
    .onError(refuse);
}
