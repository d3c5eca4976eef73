import type { Daemon } from "../daemon.js";
import { Evaluated } from "../evaluated.js";
import type { Metrics } from "../metrics.js";
import { Rpc } from "../rpc.js";
import { identityMethods, tokenMethods } from "./access.js";
import { answerMethods } from "./answers.js";
import { callMethods } from "./calls.js";
import { historyMethods } from "./history.js";
import { permissionMethods } from "./permissions.js";
import { teamMethods } from "./team.js";
import { workMethods } from "./work.js";

export function allMethods(daemon: Daemon, metrics: Metrics): Rpc {
  const evaluated = new Evaluated(daemon.keeper);
  const forAnyToken = { ...identityMethods, ...callMethods(daemon, evaluated, metrics), ...teamMethods(daemon) };
  const forOperators = {
    ...answerMethods(daemon, evaluated),
    ...permissionMethods(daemon),
    ...historyMethods(daemon),
    ...workMethods(daemon),
    ...tokenMethods(daemon),
  };
  return new Rpc(forAnyToken, forOperators, metrics);
}
