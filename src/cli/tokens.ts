import { stateDirOf } from "../analysis/site.js";
import type { TokenInfo } from "../daemon/protocol.js";
import { inboxUrlKey, makeLink } from "../daemon/sign-in.js";
import { listTokens, mintToken, revokeTokens } from "../daemon/tokens.js";
import { usage } from "../model/errors.js";
import { visible } from "../model/text.js";
import type { Tier } from "../model/tier.js";
import type { Database } from "../store/database.js";
import { openStore } from "../store/open.js";
import { getRecord } from "../store/records.js";
import { personName } from "./options.js";
import { printSignInLink } from "./sign-in-link.js";
import { print } from "./terminal.js";

interface StoreOptions {
  readonly database?: string;
}

interface CreateOptions extends StoreOptions {
  readonly operator?: boolean;
  readonly role?: string;
  readonly tier?: Tier;
  readonly for?: number;
}

async function withStore(options: StoreOptions, work: (database: Database) => Promise<void>): Promise<void> {
  const database = await openStore(stateDirOf(process.env), options.database);
  await work(database).finally(() => database.close());
}

const day = (time: number): string => new Date(time).toISOString().slice(0, 10);

function readable({ id, kind, name, role, tier, by, created, expires }: TokenInfo): string {
  const terms = [role && `role ${role}`, tier, `minted ${day(created)} by ${by}`, expires && `until ${day(expires)}`];
  return visible(`${id}  ${kind.padEnd("operator".length)}  ${name}  (${terms.filter(Boolean).join(", ")})`);
}

export const createToken = (name: string, options: CreateOptions): Promise<void> =>
  withStore(options, async (database) => {
    const { operator, role, tier } = options;
    const terms = { name, kind: operator ? "operator" : "agent", role, tier } as const;
    await print((await mintToken(database, terms, personName(), options.for)).token);
  });

export const showTokens = (options: StoreOptions & { readonly json?: boolean }): Promise<void> =>
  withStore(options, async (database) => {
    const tokens = await listTokens(database);
    for (const token of tokens) await print(options.json ? JSON.stringify(token) : readable(token));
    if (tokens.length === 0 && !options.json) await print("There are no tokens.");
  });

export const revokeToken = (name: string, options: StoreOptions): Promise<void> =>
  withStore(options, async (database) => {
    for (const token of await revokeTokens(database, name, personName())) await print(`Revoked ${readable(token)}`);
  });

export const showLink = (options: StoreOptions): Promise<void> =>
  withStore(options, async (database) => {
    const url = await getRecord(database, inboxUrlKey);
    if (url === undefined) throw usage('No daemon has used this store. Run "sallyport serve".');
    await printSignInLink(await makeLink(database, url, { name: personName() }));
  });
