import * as v from "valibot";
import { messageOf, usage } from "../../model/errors.js";
import { VERSION } from "../../platform/install.js";
import type { Daemon } from "../daemon.js";
import type { Handlers } from "../rpc.js";
import { makeLink } from "../sign-in.js";
import { holderOf, listTokens, mintToken, revokeTokens } from "../tokens.js";
import { DONE, lifetimeMs, none, text, tier } from "./fields.js";

export const identityMethods: Handlers<"ping" | "auth.whoami"> = {
  ping: { params: none, run: async () => DONE },
  "auth.whoami": { params: none, run: async (_params, { token }) => ({ ...token, version: VERSION }) },
};

/** Every call of a token whose role does not exist would fail, so it is better not minted. */
async function checkRole({ keeper, caller }: Daemon, role: string): Promise<void> {
  await keeper.situation({ ...caller, roles: [role] }).catch((error: unknown) => {
    throw usage(messageOf(error));
  });
}

export function tokenMethods(
  daemon: Daemon,
): Handlers<`token.${"create" | "list" | "revoke"}` | "auth.link" | "auth.sign_out"> {
  const { database } = daemon.keeper;
  return {
    "token.create": {
      // Strict, since a misspelt role or tier would leave the token with more than was meant.
      params: v.strictObject({
        name: v.string(),
        kind: v.picklist(["agent", "operator"]),
        role: v.optional(text(200)),
        tier: v.optional(tier),
        lifetimeMs,
      }),
      async run({ lifetimeMs, ...terms }, { token }) {
        if (terms.role !== undefined) await checkRole(daemon, terms.role);
        return mintToken(database, terms, holderOf(token), lifetimeMs);
      },
    },
    "token.list": { params: none, run: () => listTokens(database) },
    "token.revoke": {
      params: v.object({ name: text(200) }),
      run: async ({ name }, { token }) => ({ revoked: await revokeTokens(database, name, holderOf(token)) }),
    },
    "auth.link": {
      params: none,
      run: async (_params, { token }) => ({ url: await makeLink(database, daemon.url, token) }),
    },
    "auth.sign_out": {
      params: none,
      run: (_params, { token }) => revokeTokens(database, token.id, holderOf(token)).then(() => DONE),
    },
  };
}
