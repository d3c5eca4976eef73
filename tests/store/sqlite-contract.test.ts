import { storeContract } from "./contract.js";

storeContract({
  createUrl: () => undefined,
  unguard: ["DROP TRIGGER ledger_no_update", "DROP TRIGGER ledger_no_delete"],
});
