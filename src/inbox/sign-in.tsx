import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Brand, Form, Problem } from "./parts.js";

interface Props {
  readonly problem?: string;
  readonly isUnrevoked: boolean;
  onSubmit(text: string): Promise<void>;
}

export function SignIn({ problem, isUnrevoked, onSubmit }: Props): JSX.Element {
  const [text, setText] = useState("");
  useEffect(() => {
    document.title = "Sign in · Sallyport";
  }, []);
  return (
    <main class="sign-in">
      <Brand />
      <div class="panel stack">
        <h1>Sign in</h1>
        {problem && <Problem text={problem} />}
        {isUnrevoked && (
          <p class="banner" role="status">
            You are signed out here. The daemon cannot be reached, and this page will revoke the token once it is back.
          </p>
        )}
        <p>Run this where the daemon runs, then open the link or scan its code. A link works once, within an hour.</p>
        <pre class="block">sallyport token link</pre>
        <Form onSubmit={() => onSubmit(text)}>
          <label class="field grow">
            Or paste a link or token
            <input
              type="password"
              autocomplete="off"
              required
              value={text}
              onInput={(event) => setText(event.currentTarget.value)}
            />
          </label>
          <button type="submit" class="primary">
            Sign in
          </button>
        </Form>
      </div>
    </main>
  );
}
