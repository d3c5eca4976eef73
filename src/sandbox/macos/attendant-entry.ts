// `attendant.cjs ID` attends one contained command on a Mac. The process that runs the command starts it.
import { attend, type Request } from "./attendant.js";

const requests: Request[] = [];
let wake = (): void => undefined;
process.on("disconnect", () => wake());
process.on("message", (request: Request) => {
  requests.push(request);
  wake();
});

attend(process.argv[2] ?? "", {
  send: (reply) => new Promise((resolve) => process.send?.(reply, () => resolve())),
  async receive() {
    while (requests.length === 0 && process.connected)
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    return requests.shift();
  },
}).finally(() => process.exit());
