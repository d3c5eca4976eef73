import { useCallback, useEffect, useState } from "preact/hooks";
import { messageOf } from "../model/errors.js";
import { callMethod, NotSignedIn, spendLink } from "./api.js";
import { heldToken, holdToken, revokeGivenUp } from "./tokens.js";

type Session =
  | { readonly state: "signing-in" }
  | { readonly state: "signed-out"; readonly problem?: string }
  | { readonly state: "signed-in"; readonly token: string };

interface SessionControl {
  readonly session: Session;
  /** A token that was given up is still valid, since the daemon could not be told. */
  readonly isUnrevoked: boolean;
  /** With a link, or an operator's token. */
  signIn(text: string): Promise<void>;
  signOut(): Promise<void>;
  /** For when the daemon no longer knows the token. */
  lapse(): void;
}

const RETRY_MS = 3000;
const LAPSED = "Your sign-in has expired, or was revoked.";

const secretIn = (link: string): string | undefined => /#signin=(\w+)/.exec(link)?.[1];

const tokenOf = (session: Session): string | undefined => (session.state === "signed-in" ? session.token : undefined);

function stored(problem?: string): Session {
  const token = heldToken();
  return token === undefined ? { state: "signed-out", problem } : { state: "signed-in", token };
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
  const token = secret === undefined ? text : (await spendLink(secret)).token;
  await holdToken({ token, isBorrowed: secret === undefined });
}

/** Has the daemon revoke what this browser has given up, whenever the session changes and until that succeeds. */
function useRevoking(session: Session): boolean {
  const [failures, setFailures] = useState(0);
  useEffect(() => {
    const attempt = (): Promise<void> =>
      revokeGivenUp().then(
        () => setFailures(0),
        () => setFailures(failures + 1),
      );
    const timer = setTimeout(attempt, failures > 0 ? RETRY_MS : 0);
    return () => clearTimeout(timer);
  }, [session, failures]);
  return failures > 0;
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

  const token = tokenOf(session);
  async function lapse(): Promise<void> {
    // Another tab may have signed in afresh, or out, meanwhile.
    const isOurs = heldToken() === token;
    if (isOurs) await holdToken();
    setSession((now) => (now.state === "signed-in" ? stored(isOurs ? LAPSED : undefined) : now));
  }

  useEffect(() => {
    function followLink(): void {
      const link = location.hash;
      if (!secretIn(link)) return;
      history.replaceState(null, "", location.pathname);
      void signIn(link);
    }
    const followTabs = (): void =>
      setSession((now) => (now.state === "signing-in" || tokenOf(now) === heldToken() ? now : stored()));
    followLink();
    const stop = new AbortController();
    addEventListener("hashchange", followLink, stop);
    // A page that was asleep has missed the word from other tabs.
    for (const event of ["storage", "pageshow", "visibilitychange"]) addEventListener(event, followTabs, stop);
    return () => stop.abort();
  }, [signIn]);

  return {
    session,
    isUnrevoked: useRevoking(session),
    signIn,
    signOut: () => holdToken().then(() => setSession(stored())),
    lapse,
  };
}
