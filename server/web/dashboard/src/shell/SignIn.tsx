import type { JSX } from "preact";
import { beginSignOn } from "../api/signOn";
import { useAction } from "../state/action";
import { hasSignOn } from "../state/server";
import { signIn } from "../state/session";
import { Alert } from "../ui/Alert";
import { Brand } from "./Brand";

function submit(event: JSX.TargetedSubmitEvent<HTMLFormElement>): void {
  event.preventDefault();
  const fields = new FormData(event.currentTarget);
  signIn(String(fields.get("token")).trim(), fields.has("remember"));
}

export function SignIn({ refusal }: { refusal: string }): JSX.Element {
  const signOn = useAction();
  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={submit}>
        <Brand />
        <h1>Sign in</h1>
        <Alert text={signOn.error || refusal} />
        {hasSignOn && (
          <button type="button" class="primary" onClick={() => signOn.run(beginSignOn)}>
            Sign in with your company's login
          </button>
        )}
        <label>
          Operator's token
          <input name="token" type="password" autocomplete="current-password" required />
        </label>
        <label class="check">
          <input name="remember" type="checkbox" />
          Stay signed in on this browser
        </label>
        <button type="submit" class={hasSignOn ? undefined : "primary"}>
          Sign in
        </button>
        <p class="muted">
          Open the link that <code>secateur up</code> printed, or ask an admin for a token:
        </p>
        <pre>secateur tokens create --role viewer --name NAME</pre>
      </form>
    </main>
  );
}
