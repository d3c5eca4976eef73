import { afterAll, expect, test } from "vitest";
import { openPostgres } from "../../src/store/postgres.js";
import { storeContract } from "../store/contract.js";
import { startPostgres } from "../support/postgres.js";
import { makeScratch } from "../support/scratch.js";

const postgres = await startPostgres();
const scratch = makeScratch();

afterAll(() => postgres.remove().finally(scratch.remove));

storeContract({ createUrl: postgres.createDatabase, unguard: ["DROP TRIGGER ledger_append_only ON ledger"] });

test("a database from a later version is refused", async () => {
  const url = await postgres.createDatabase();
  const database = await openPostgres(url, scratch.stateDir);
  await database.run("UPDATE sallyport_store SET version = version + 1");
  await database.close();
  await expect(openPostgres(url, scratch.stateDir)).rejects.toThrow("later Sallyport");
});

test("a database that cannot be opened stops serve, without showing the password", async () => {
  const url = `${await postgres.createDatabase()}-missing`.replace("postgres@", "postgres:hunter2@");
  const { status, stderr } = scratch.sallyport(["serve", "--port", "0", "--database", url], { timeout: 60_000 });
  expect(status).toBe(1);
  expect(stderr).toContain("does not exist");
  expect(stderr).not.toContain("hunter2");
});
