import type { RequestId } from "@modelcontextprotocol/client";
import type { Message } from "./message.js";

/** The server behind the proxy, by whatever transport. */
export interface Upstream {
  /** `inputSchema` is the called tool's, which says what HTTP must repeat in headers. */
  send(message: Message, inputSchema?: unknown): void;
  close(): Promise<void>;
}

/** Each `problem` follows the server's name in a sentence: "exited with code 3". */
export interface UpstreamListener {
  message(message: Message): void;
  /** It sent something that is no message, which may have been meant as an answer. */
  rubbish(problem: string): void;
  /** This request will get no answer. */
  failed(id: RequestId, problem: string, code?: number): void;
  /** No request will. */
  ended(problem: string): void;
  /** Where the client is behind with its reading, settles once it has caught up. Until then, read no more. */
  backlog(): Promise<void> | undefined;
}

export type Connect = (listener: UpstreamListener) => Upstream;
