import { storeContract } from "./contract.js";
import { upgradeContract } from "./upgrade.js";

storeContract({
  createUrl: () => undefined,
  unguard: ["DROP TRIGGER ledger_no_update", "DROP TRIGGER ledger_no_delete"],
});
upgradeContract({ createUrl: () => undefined });
