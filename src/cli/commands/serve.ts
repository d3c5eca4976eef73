import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_PORT } from "../../model/daemon-port.js";
import { databaseOption } from "../database-option.js";
import { withGateOptions } from "../options.js";

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  throw new InvalidArgumentError("Give a port from 1 to 65535, or 0 for any free one.");
}

export function register(program: Command): void {
  withGateOptions(program.command("serve").description("run the daemon and the web inbox"))
    .option("--port <port>", "the port to listen on; 0 takes a free one", parsePort, DEFAULT_PORT)
    .option("--json", "print one line when ready: {url, agentToken, operatorToken, signInUrl}")
    .addOption(databaseOption())
    .addOption(new Option("--webhook <url>", "announce each waiting request there").env("SALLYPORT_WEBHOOK"))
    .option("--host <address>", "listen there; beyond loopback it needs TLS or --behind-proxy", "127.0.0.1")
    .option("--tls-cert <file>", "serve https with this certificate (PEM)")
    .option("--tls-key <file>", "and this key")
    .option("--behind-proxy", "declare that a proxy in front ends TLS")
    .option("--public-url <url>", "the address at which clients reach the daemon")
    .action(async (options) => (await import("../serve.js")).serve(options));
}
