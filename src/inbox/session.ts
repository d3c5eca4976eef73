import { useCallback, useEffect, useState } from "preact/hooks";
import { messageOf } from "../model/errors.js";
import { callMethod, NotSignedIn, spendLink } from "./api.js";

type Session =
  | { readonly state: "signing-in" }
  | { readonly state: "signed-out"; readonly problem?: string }
  | { readonly state: "signed-in"; readonly token: string };

interface SessionControl {
  readonly session: Session;
  /** With a link, or an operator's token. */
  signIn(text: string): Promise<void>;
  signOut(): Promise<void>;
  /** For when the daemon no longer knows the token. */
  lapse(): void;
}

const TOKEN_KEY = "sallyport.token";
/** Set for a token that was pasted in. It may be in use elsewhere, so signing out does not revoke it. */
const BORROWED_KEY = "sallyport.borrowed";

const secretIn = (link: string): string | undefined => /#signin=(\w+)/.exec(link)?.[1];

function stored(problem?: string): Session {
  const token = localStorage.getItem(TOKEN_KEY);
  return token === null ? { state: "signed-out", problem } : { state: "signed-in", token };
}

async function checkOperator(token: string): Promise<void> {
  if (!/^\w+$/.test(token)) throw new Error("That is neither a sign-in link nor a token.");
  const { kind } = await callMethod(token, "auth.whoami", {}).catch((error: unknown) => {
    throw error instanceof NotSignedIn ? new Error("The daemon does not know that token.") : error;
  });
  if (kind !== "operator") throw new Error("That is an agent's token, which can ask and never answer.");
}

async function keepTokenFrom(text: string): Promise<void> {
  const secret = secretIn(text);
  if (secret === undefined) await checkOperator(text);
  localStorage.setItem(TOKEN_KEY, secret === undefined ? text : (await spendLink(secret)).token);
  localStorage.setItem(BORROWED_KEY, String(secret === undefined));
}

export function useSession(): SessionControl {
  const [session, setSession] = useState<Session>(() => (secretIn(location.hash) ? { state: "signing-in" } : stored()));

  // A link that is opened again is used up, and the token from the first time still serves.
  const signIn = useCallback(
    (text: string) =>
      keepTokenFrom(text.trim()).then(
        () => setSession(stored()),
        (error: unknown) => setSession(stored(messageOf(error))),
      ),
    [],
  );

  const token = session.state === "signed-in" ? session.token : undefined;
  function forget(problem?: string): void {
    // Another tab may have signed in afresh meanwhile.
    if (localStorage.getItem(TOKEN_KEY) === token) localStorage.removeItem(TOKEN_KEY);
    setSession((now) => (now.state === "signed-in" ? stored(problem) : now));
  }

  useEffect(() => {
    function followLink(): void {
      const link = location.hash;
      if (!secretIn(link)) return;
      history.replaceState(null, "", location.pathname);
      void signIn(link);
    }
    followLink();
    const stop = new AbortController();
    addEventListener("hashchange", followLink, stop);
    addEventListener("storage", ({ key, newValue }) => key === TOKEN_KEY && newValue && setSession(stored()), stop);
    return () => stop.abort();
  }, [signIn]);

  return {
    session,
    signIn,
    async signOut() {
      if (token && localStorage.getItem(BORROWED_KEY) !== "true") await callMethod(token, "auth.sign_out", {});
      forget();
      setSession({ state: "signed-out" });
    },
    lapse: () => forget("Your sign-in has expired, or was revoked."),
  };
}
