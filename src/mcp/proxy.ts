import type { Writable } from "node:stream";
import { INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, type RequestId } from "@modelcontextprotocol/client";
import { messageOf } from "../model/errors.js";
import { asObject } from "../model/json.js";
import type { Site } from "../model/site.js";
import { visible } from "../model/text.js";
import { takePoint } from "../undo/around-tool.js";
import { ClientLink } from "./client-link.js";
import { Directories } from "./directories.js";
import { showsForms } from "./form.js";
import { capabilitiesIn, isStateless } from "./generation.js";
import { isJudged, refusal, type Target, targetOf } from "./judged.js";
import { lapseGrants } from "./lapse.js";
import {
  CANCELLATION,
  type Fault,
  failure,
  isId,
  type Message,
  type Notification,
  type Request,
  type Response,
} from "./message.js";
import { Rounds } from "./rounds.js";
import { Screen, type Screened, type ScreenSettings } from "./screen.js";
import { ServerLink, staysOpen, UpstreamError } from "./server-link.js";
import { ToolList } from "./tool-list.js";
import type { Connect } from "./upstream.js";

export interface ProxySettings extends ScreenSettings {
  readonly site: Site;
  readonly connect: Connect;
  /** The server's own arguments, among which may be the folders that it serves. */
  readonly args: readonly string[];
  readonly output: Writable;
  warn(text: string): void;
  /** The server is gone, and every request has been told so. */
  ended(text: string): void;
}

/** A request of the client's that has had no answer yet. */
interface Open {
  readonly request: Request;
  /** Present while the gate holds the request, so that the server knows nothing of it. */
  held?: AbortController;
}

/** A screened request, with the undo point that was taken for it. */
interface Ready {
  readonly outcome: Screened;
  readonly closePoint?: () => Promise<unknown>;
}

/** Passes messages between one client and one server, and lets a judged request through only with a clearance. */
export class McpProxy {
  private readonly client: ClientLink;
  private readonly server: ServerLink;
  private readonly tools: ToolList;
  private readonly directories: Directories;
  private readonly rounds = new Rounds();
  private readonly screen: Screen;
  private readonly open = new Map<RequestId, Open>();
  /** Calls reach the server in the order in which they came, but for those that wait for a person. */
  private turn: Promise<void> = Promise.resolve();
  /** As declared in the handshake. */
  private capabilities: unknown;

  constructor(private readonly settings: ProxySettings) {
    const { keeper, caller, site, server, connect, args, output, warn, ended } = settings;
    this.client = new ClientLink(output);
    this.server = new ServerLink(server, connect, {
      message: (message) => this.fromServer(message),
      backlog: () => this.client.backlog(),
      warn,
      ended: (text) => {
        for (const { request } of this.open.values()) this.withdraw(request, text);
        ended(text);
      },
    });
    this.tools = new ToolList(this.server, (seen) => lapseGrants(keeper.database, site, server, seen));
    this.directories = new Directories(caller.startDir, site.home, args);
    const { client, tools, directories, rounds } = this;
    this.screen = new Screen(settings, { client, tools, directories, rounds });
  }

  fromClient(message: Message | Fault): void {
    if (message.kind === "fault") this.client.send(failure(message.id, message.code, `Sallyport: ${message.problem}.`));
    else if (message.kind === "request") this.receiveRequest(message);
    else if (message.kind === "notification") this.receiveNotification(message);
    else if (!this.client.claims(message)) {
      this.directories.observe(message.result);
      this.server.pass(message);
    }
  }

  /** Whether an answer is still owed. */
  get isBusy(): boolean {
    return [...this.open.values()].some(({ request }) => !staysOpen(request));
  }

  /** The client will write nothing more, so no form will be filled in. */
  clientLeft(): void {
    this.client.close();
  }

  async close(): Promise<void> {
    for (const { request, held } of this.open.values()) if (held) this.withdraw(request, "Sallyport is stopping.");
    await this.server.close();
  }

  private fromServer(message: Message): void {
    if (message.kind === "notification" && message.method === "notifications/tools/list_changed")
      this.tools.invalidate();
    this.client.send(message);
  }

  private receiveNotification(notification: Notification): void {
    const { method, params } = notification;
    if (isJudged(method)) {
      this.settings.warn(visible(`Sallyport dropped a ${method} that has no id.`));
      return;
    }
    if (method === CANCELLATION && isId(params.requestId)) {
      const held = this.open.get(params.requestId)?.held;
      this.open.delete(params.requestId);
      this.server.forget(params.requestId);
      held?.abort();
      if (held) return;
    }
    this.server.pass(notification);
  }

  private receiveRequest(request: Request): void {
    const { id, method, params } = request;
    if (this.open.has(id)) {
      this.client.send(failure(id, INVALID_REQUEST, "Sallyport: a request with this id is still open."));
      return;
    }
    const open: Open = { request };
    this.open.set(id, open);
    if (method === "initialize") this.capabilities = params.capabilities;
    for (const reply of Object.values(asObject(params.inputResponses))) this.directories.observe(reply);
    const target = isJudged(method) ? targetOf(request) : undefined;
    if (!target) this.relay(request, (response) => method === "tools/list" && this.noteTools(response));
    else if (target.kind === "unreadable")
      this.answer(request, failure(id, INVALID_PARAMS, `Sallyport: ${target.why}.`));
    else this.hold(open, target);
  }

  private hold(open: Open, target: Target): void {
    const { request } = open;
    open.held = new AbortController();
    const { signal } = open.held;
    const canElicit = showsForms(isStateless(request) ? capabilitiesIn(request) : this.capabilities);
    const before = this.turn;
    this.turn = new Promise((release) => {
      before
        .then(() => this.screen.pass({ request, target, canElicit, signal, onAsk: () => release() }))
        .then(async (outcome) => ({
          outcome,
          closePoint: outcome.kind === "forward" ? await takePoint(outcome.clearance) : undefined,
        }))
        .catch((error): Ready => ({ outcome: { kind: "reply", response: responseTo(request, error) } }))
        .then((ready) => {
          open.held = undefined;
          if (signal.aborted) void ready.closePoint?.();
          else this.carryOut(request, target, ready);
          release();
        });
    });
  }

  private carryOut(original: Request, target: Target, { outcome, closePoint }: Ready): void {
    if (outcome.kind === "reply") {
      this.answer(original, outcome.response);
      return;
    }
    const { request, clearance } = outcome;
    const schema = target.kind === "tool" ? this.tools.schemaOf(target.name) : undefined;
    this.relay(
      request,
      (response) => {
        this.rounds.observe(request, clearance, response);
        void closePoint?.();
      },
      schema,
    );
  }

  private relay(request: Request, observe: (response: Response) => void, inputSchema?: unknown): void {
    const answer = (response: Response): void => {
      observe(response);
      this.answer(request, response);
    };
    this.server.open(
      { request, answer, fail: (error) => this.answer(request, responseTo(request, error)) },
      inputSchema,
    );
  }

  private noteTools({ result }: Response): void {
    this.tools.observe(result);
    this.tools.report().catch((error) => this.settings.warn(`Sallyport: ${visible(messageOf(error))}`));
  }

  private answer({ id }: Request, response: Response): void {
    if (this.open.delete(id)) this.client.send(response);
  }

  private withdraw(request: Request, why: string): void {
    this.open.get(request.id)?.held?.abort();
    this.answer(request, failure(request.id, INTERNAL_ERROR, why));
  }
}

/** A broken server is an error. A broken gate is a refusal. */
function responseTo(request: Request, error: unknown): Response {
  if (error instanceof UpstreamError) return failure(request.id, error.rpcCode, error.message);
  return refusal(request, `Sallyport could not judge this call, so it did not run: ${visible(messageOf(error))}`);
}
