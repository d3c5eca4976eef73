import type { Command } from "commander";
import { questionLines } from "../../gate/channels/question.js";
import { visible } from "../../model/text.js";
import { type Request, requestName } from "../../store/requests.js";
import { jsonLine } from "../json-line.js";
import { openOperator } from "../person.js";
import { moment, paint, print } from "../terminal.js";

function readable(request: Request): string {
  const { created, session, proposal } = request;
  const since = `since ${moment(created)}, session ${visible(session)}`;
  const heading = `${paint("bold", requestName(request))} ${paint("dim", `${since}${proposal ? ", part of a proposal" : ""}`)}`;
  return [heading, ...questionLines(request, (line) => paint("red", line)).map((line) => `  ${line}`), ""].join("\n");
}

export function register(program: Command): void {
  program
    .command("pending")
    .description("list the calls that wait for a person, oldest first")
    .option("--json", "print JSON lines")
    .action(async ({ json }: { json?: boolean }) => {
      const requests = await (await openOperator({ dry: true })).pending();
      for (const request of requests) await print(json ? jsonLine(request) : readable(request));
      if (json) return;
      await print(
        requests.length === 0
          ? "Nothing is waiting."
          : 'Answer with "sallyport approve" or "sallyport reject" and the name above a call.',
      );
    });
}
