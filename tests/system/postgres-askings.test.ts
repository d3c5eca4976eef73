import { afterAll } from "vitest";
import { askingsContract } from "../daemon/askings.js";
import { upgradeContract } from "../store/upgrade.js";
import { startPostgres } from "../support/postgres.js";

const postgres = await startPostgres();

afterAll(postgres.remove);

askingsContract({ createUrl: postgres.createDatabase });
upgradeContract({ createUrl: postgres.createDatabase });
