// Calls the operators' API. The token travels in a header and never in a cookie, so another site
// cannot make the browser send it.
import type { Rpcs } from "../protos";
import { currentToken, dropToken, signOutEverywhere } from "../state/session";
import { type ApiError, type Options, post } from "./http";

/** A message as it is sent: any field may be left out. */
export type Sent<Message> = Message extends (infer Item)[]
  ? Sent<Item>[]
  : Message extends Record<string, string>
    ? Message
    : Message extends object
      ? { [Field in keyof Message]?: Sent<Message[Field]> }
      : Message;

export type Rpc = keyof Rpcs;
export type RequestOf<Name extends Rpc> = Sent<Rpcs[Name][0]>;
export type ResponseOf<Name extends Rpc> = Rpcs[Name][1];

/** Rejects with an ApiError. A token that has stopped working signs the user out. */
export function call<Name extends Rpc>(
  name: Name,
  request: RequestOf<Name>,
  { maxGroups, ...options }: Options & { maxGroups?: number } = {},
): Promise<ResponseOf<Name>> {
  const token = currentToken();
  const path = `v1/rpc/${name}${maxGroups ? `?max_groups=${maxGroups}` : ""}`;
  return post<ResponseOf<Name>>(path, request, { ...options, token }).catch((error: ApiError) => {
    if (error.code === "UNAUTHENTICATED" && token === currentToken()) dropToken(error.message);
    throw error;
  });
}

/** The browser forgets the token even if the server cannot be told. */
export function signOut(): void {
  call("SignOut", {}).catch(() => {});
  signOutEverywhere();
}
