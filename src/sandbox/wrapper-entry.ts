// What a host's shell runs in place of a cleared command: `node wrapper.cjs TICKET`.
import { writeSync } from "node:fs";
import { messageOf } from "../model/errors.js";
import { shellQuote } from "../model/text.js";
import { carryOut } from "./carry-out.js";
import { redeemTicket } from "./tickets.js";

const DIRECTORY_FD = 3;
const REFUSED = 126;

async function main(): Promise<number> {
  const { order, followsDirectory, inheritsDirectory } = redeemTicket(process.argv[2] ?? "");
  const { SALLYPORT_NODE_OPTIONS, ...inherited } = process.env;
  const env = { ...inherited, NODE_OPTIONS: SALLYPORT_NODE_OPTIONS || undefined };
  const cwd = inheritsDirectory ? process.cwd() : order.cwd;
  const { exitCode, directory } = await carryOut({ ...order, cwd }, env, { streams: "inherit", followsDirectory });
  if (directory !== undefined) writeSync(DIRECTORY_FD, `cd -- ${shellQuote(directory)} 2>/dev/null\n`);
  return exitCode;
}

main().then(
  (exitCode) => process.exit(exitCode),
  (error) => {
    writeSync(2, `sallyport: ${messageOf(error)}\n`);
    process.exit(REFUSED);
  },
);
