// Runs in the sandbox in place of git, and offers the command to the helper.
import { connect } from "node:net";
import { Channel } from "../channel.js";
import { type GitReply, type GitRequest, NOT_TAKEN } from "./calls.js";

/** Other commands leave their input alone, which a loop around them may be reading. */
const READS_INPUT =
  /^(?:am|apply|-[A-Za-z]*[Fpi]-?|--(?:stdin|index-info|patch|interactive)|(?:--[\w-]+=)?(?:-|\/dev\/stdin))$/;

async function main(): Promise<number> {
  const args = process.argv.slice(2);
  const { SALLYPORT_NODE_OPTIONS, NODE_OPTIONS, ...rest } = process.env as Record<string, string>;
  const env = SALLYPORT_NODE_OPTIONS ? { ...rest, NODE_OPTIONS: SALLYPORT_NODE_OPTIONS } : rest;
  const cwd = process.cwd();
  // The socket lies beside this file, at a path that may be too long for one.
  process.chdir(import.meta.dirname);
  const channel = new Channel<GitReply, GitRequest>(connect("socket"));
  channel.send({ kind: "call", args, cwd, env });
  if ((await channel.receive())?.kind !== "taken") return NOT_TAKEN;
  if (args.some((word) => READS_INPUT.test(word))) {
    process.stdin.on("data", (chunk: Buffer) => channel.send({ kind: "input", data: chunk.toString("base64") }));
    process.stdin.on("end", () => channel.send({ kind: "input" }));
  } else channel.send({ kind: "input" });
  const streams = { 1: process.stdout, 2: process.stderr };
  for (const stream of Object.values(streams)) stream.on("error", () => undefined);
  for (let reply = await channel.receive(); reply; reply = await channel.receive()) {
    if (reply.kind === "ended") return reply.exitCode;
    if (reply.kind === "output") await new Promise((done) => streams[reply.fd].write(reply.data, "base64", done));
  }
  return 128;
}

main().then(
  (exitCode) => process.exit(exitCode),
  () => process.exit(NOT_TAKEN),
);
