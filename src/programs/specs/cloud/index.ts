import type { ProgramSpec } from "../../spec.js";
import { accounts } from "./accounts.js";
import { aws } from "./aws.js";
import { azure } from "./azure.js";
import { google } from "./google.js";
import { hosting } from "./hosting.js";
import { infrastructure } from "./infrastructure.js";

export const cloud: readonly ProgramSpec[] = [aws, azure, ...google, ...infrastructure, ...hosting, ...accounts];
