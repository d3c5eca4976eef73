import { test } from "vitest";
import { expectAgreement } from "../shell/differential.js";

const COUNT = Number(process.env.SHELL_SCRIPTS ?? 2000);
const SEED = Number(process.env.SHELL_SEED ?? 2);

test("bash runs no command and opens no file that analysis did not predict or mark as unread", {
  timeout: COUNT * 500,
}, () => {
  console.log(expectAgreement(COUNT, SEED));
});
