import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { counted } from "../model/text.js";
import { Connection, type Link } from "./connection.js";
import { DaemonContext, HURRY, type Notice, useQuery } from "./daemon.js";
import { History } from "./history/history.js";
import { Brand } from "./parts.js";
import { Permissions } from "./permissions/permissions.js";
import { PlacesContext } from "./places.js";
import { hrefOf, useRoute, VIEWS, type View } from "./route.js";
import { Sessions } from "./sessions/sessions.js";
import { Text } from "./text.js";
import { useDesk } from "./waiting/desk.js";
import { Waiting } from "./waiting/waiting.js";

const LINK_WORDS: Readonly<Record<Link, string>> = { connecting: "Connecting", live: "Live", lost: "Offline" };
const NOTICE_MS: Readonly<Record<Notice["kind"], number>> = { done: 3000, failed: 10_000 };

function Header({ view, link, count }: { view: View; link: Link; count: number }): JSX.Element {
  return (
    <header class="top">
      <div class="bar">
        <Brand />
        <nav aria-label="Views">
          {VIEWS.map((each) => (
            <a key={each} href={hrefOf(each)} aria-current={each === view ? "page" : undefined}>
              {each}
              {each === "Waiting" && count > 0 && (
                <span class="count" aria-hidden="true">
                  {count}
                </span>
              )}
            </a>
          ))}
        </nav>
        <span class={`link ${link}`}>
          <span>{LINK_WORDS[link]}</span>
        </span>
      </div>
      {link === "lost" && (
        <p class="banner" role="alert">
          <strong>Connection lost.</strong> Reconnecting… What you see may be out of date.
        </p>
      )}
    </header>
  );
}

function Views({ link, onSignOut }: { link: Link; onSignOut(): void }): JSX.Element {
  const route = useRoute();
  const { view } = route;
  const cards = useQuery("inbox.cards", {});
  const desk = useDesk(cards.data ?? []);
  const { data: me } = useQuery("auth.whoami", {}, { live: false });
  const { workspaces = [] } = useQuery("history.overview", HURRY, { again: view }).data ?? {};
  const places = [...new Set([...workspaces, ...desk.slots.map(({ card }) => card.project)])];
  const count = cards.data?.length ?? 0;
  useEffect(() => {
    document.title = `${count > 0 ? `(${count}) ` : ""}${view} · Sallyport`;
  }, [count, view]);

  return (
    <PlacesContext.Provider value={places}>
      <Header view={view} link={link} count={count} />
      <main class="stack wide">
        <h1 class="unseen" tabIndex={-1}>
          {view}
        </h1>
        {view === "Waiting" && <Waiting cards={cards} desk={desk} />}
        {view === "Sessions" && <Sessions {...route} />}
        {view === "History" && <History {...route} />}
        {view === "Permissions" && <Permissions {...route} />}
      </main>
      <footer class="bottom">
        <span>{me && <Text text={`Signed in as ${me.name} · version ${me.version}`} />}</span>
        <button type="button" class="quiet" onClick={onSignOut}>
          Sign out
        </button>
      </footer>
      <p class="unseen" aria-live="polite">
        {count > 0 && `${counted(count, "request")} to answer`}
      </p>
    </PlacesContext.Provider>
  );
}

interface Props {
  readonly token: string;
  onSignOut(): void;
  onLapse(): void;
}

/** The page of a person who is signed in. It is made anew for each token. */
export function Inbox({ token, onSignOut, onLapse }: Props): JSX.Element {
  const [link, onLink] = useState<Link>("connecting");
  const [notice, notify] = useState<Notice>();
  const [connection] = useState(() => new Connection(token, { onLink, onLapse }));
  const daemon = useMemo(() => ({ connection, lost: link === "lost", notify }), [connection, link]);

  useEffect(() => {
    const stop = new AbortController();
    connection.open();
    addEventListener("offline", () => connection.mend(), stop);
    // A phone that wakes may have missed changes on a socket that still looks open.
    document.addEventListener("visibilitychange", () => document.hidden || connection.open(), stop);
    return () => {
      stop.abort();
      connection.close();
    };
  }, [connection]);

  useEffect(() => {
    const timer = notice && setTimeout(() => notify(undefined), NOTICE_MS[notice.kind]);
    return () => clearTimeout(timer);
  }, [notice]);

  return (
    <DaemonContext.Provider value={daemon}>
      <Views link={link} onSignOut={onSignOut} />
      <div role="status">
        {notice && (
          <p class={`notice ${notice.kind}`}>
            <Text text={notice.text} />
          </p>
        )}
      </div>
    </DaemonContext.Provider>
  );
}
