import type { IncomingMessage } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { createMiddleware } from "hono/factory";
import * as v from "valibot";
import { SallyportError } from "../model/errors.js";
import type { JsonObject } from "../model/json.js";
import { VERSION } from "../platform/install.js";
import { readBody, readJsonBody } from "./body.js";
import type { Daemon, Visit } from "./daemon.js";
import { faultOf, readWith } from "./faults.js";
import { DAEMON_LIMITS } from "./limits.js";
import type { Metrics } from "./metrics.js";
import { pageRoutes } from "./page.js";
import type { Failure } from "./protocol.js";
import { errorResponse, type Rpc } from "./rpc.js";
import { signIn } from "./sign-in.js";
import { authenticate, holderOf, revokeTokens, tokenProvedBy } from "./tokens.js";

interface Env {
  readonly Bindings: HttpBindings;
  readonly Variables: { readonly visit: Visit };
}

const MAX_SIGN_IN_BYTES = 1024;
const SIGN_OUT = v.object({ id: v.string(), hash: v.pipe(v.string(), v.regex(/^[\da-f]{64}$/)) });

export const bearerOf = ({ headers }: IncomingMessage): string | undefined =>
  /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];

/** The status and body that tell of an error: as JSON-RPC at `/rpc`, and plainly elsewhere. */
export function refusalOf(path: string | undefined, error: unknown): { status: number; body: string } {
  const { status, code, message } = faultOf(error);
  const failure: Failure = { error: { code, message } };
  return { status, body: JSON.stringify(path === "/rpc" ? errorResponse(null, error) : failure) };
}

const fieldsOf = (c: Context<Env>): Promise<JsonObject> => readJsonBody(c.env.incoming, DAEMON_LIMITS.bodyBytes);

function refuse(error: unknown, c: Context): Response {
  const { status, body } = refusalOf(c.req.path, error);
  const challenge = status === 401 && { "www-authenticate": "Bearer" };
  return new Response(body, { status, headers: { "content-type": "application/json", ...challenge } });
}

/** Everything that is served over plain HTTP. */
export function routes({ keeper }: Daemon, rpc: Rpc, metrics: Metrics): Hono<Env> {
  const { database } = keeper;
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
    .post("/api/session", async (c) => {
      const { secret } = readWith(
        v.object({ secret: v.string() }),
        await readJsonBody(c.env.incoming, MAX_SIGN_IN_BYTES),
      );
      return c.json(await signIn(database, secret));
    })
    .delete("/api/session", async (c) => {
      const proof = readWith(SIGN_OUT, await readJsonBody(c.env.incoming, MAX_SIGN_IN_BYTES));
      const token = await tokenProvedBy(database, proof);
      if (token) await revokeTokens(database, token.id, holderOf(token));
      return c.json({ ok: true });
    })
    .post("/rpc", known, async (c) => {
      const reply = await rpc.receive(await readBody(c.env.incoming, DAEMON_LIMITS.bodyBytes), async () => c.var.visit);
      return reply === null ? c.body(null, 204) : c.json(reply);
    })
    .get("/api/permissions", known, async (c) => c.json(await rpc.call("permission.list", {}, c.var.visit)))
    .post("/api/permissions", known, async (c) =>
      c.json(await rpc.call("permission.grant", await fieldsOf(c), c.var.visit)),
    )
    .delete("/api/permissions/:id?", known, async (c) => {
      const { id, rule, fingerprint }: JsonObject = { ...(await fieldsOf(c)), ...c.req.query(), ...c.req.param() };
      return c.json(await rpc.call("permission.revoke", { id: id ?? rule ?? fingerprint }, c.var.visit));
    })
    .get("/metrics", known, async (c) =>
      c.body(await metrics.registry.metrics(), 200, { "content-type": metrics.registry.contentType }),
    )
    .route("/", pageRoutes())
    .notFound((c) => refuse(new SallyportError("not-found", "There is no such route. JSON-RPC is at POST /rpc."), c))
    .onError(refuse);
}
