import { type JSX, render } from "preact";
import { Inbox } from "./inbox.js";
import { useSession } from "./session.js";
import { SignIn } from "./sign-in.js";

function App(): JSX.Element | null {
  const { session, isUnrevoked, signIn, signOut, lapse } = useSession();
  switch (session.state) {
    case "signing-in":
      return null;
    case "signed-out":
      return <SignIn problem={session.problem} isUnrevoked={isUnrevoked} onSubmit={signIn} />;
    case "signed-in":
      return <Inbox key={session.token} token={session.token} onSignOut={signOut} onLapse={lapse} />;
  }
}

render(<App />, document.body);
