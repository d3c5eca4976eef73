// The token that this browser holds, and those that it has given up and the daemon has yet to revoke.
import type { SignOut } from "../daemon/protocol.js";
import { revokeToken } from "./api.js";

const TOKEN_KEY = "sallyport.token";
/** Set for a token that was pasted in. It may be in use elsewhere, so it is never revoked from here. */
const BORROWED_KEY = "sallyport.borrowed";
const UNREVOKED_KEY = "sallyport.unrevoked";

type Store = Pick<Storage, "getItem" | "setItem" | "removeItem">;

/** Where site storage is blocked or full, a sign-in lasts as long as the page. */
function openStore(): Store {
  try {
    localStorage.setItem(BORROWED_KEY, localStorage.getItem(BORROWED_KEY) ?? "false");
    return localStorage;
  } catch {
    const items = new Map<string, string>();
    return {
      getItem: (key) => items.get(key) ?? null,
      setItem: (key, value) => items.set(key, value),
      removeItem: (key) => items.delete(key),
    };
  }
}

const store = openStore();

export const heldToken = (): string | undefined => store.getItem(TOKEN_KEY) ?? undefined;

/** Each is enough to revoke a token, and not to use it. */
const unrevoked = (): SignOut[] => JSON.parse(store.getItem(UNREVOKED_KEY) ?? "[]");

async function signOutOf(token: string): Promise<SignOut> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(token)));
  const hash = Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return { id: token.replace("sallyport_", "").slice(0, 16), hash };
}

/** Holds this token, or none, in every tab. The one before is to be revoked, if a link made it. */
export async function holdToken(next?: { readonly token: string; readonly isBorrowed: boolean }): Promise<void> {
  const before = store.getItem(BORROWED_KEY) === "true" ? undefined : heldToken();
  store.setItem(BORROWED_KEY, String(next?.isBorrowed ?? false));
  if (next) store.setItem(TOKEN_KEY, next.token);
  else store.removeItem(TOKEN_KEY);
  if (before === undefined || before === next?.token) return;
  const signOut = await signOutOf(before);
  store.setItem(UNREVOKED_KEY, JSON.stringify([...unrevoked(), signOut]));
}

/** Rejects where the daemon cannot be reached. What is left is kept for the next time. */
export async function revokeGivenUp(): Promise<void> {
  for (const signOut of unrevoked()) {
    await revokeToken(signOut);
    store.setItem(UNREVOKED_KEY, JSON.stringify(unrevoked().filter(({ id }) => id !== signOut.id)));
  }
}
