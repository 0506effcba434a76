import type { JSX } from "preact";
import { session } from "../state/session";
import { useStore } from "../state/store";
import { Shell } from "./Shell";
import { SignIn } from "./SignIn";

export function App(): JSX.Element {
  const { token, refusal } = useStore(session);
  return token === "" ? <SignIn refusal={refusal} /> : <Shell key={token} />;
}
