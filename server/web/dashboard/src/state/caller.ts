import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { GetCallerResponse } from "../protos";

export const Caller = createContext<GetCallerResponse | undefined>(undefined);

interface Rights {
  mayOperate: boolean;
  isAdmin: boolean;
  /** False for a viewer who is limited to a selector, and until that is known. */
  seesFleet: boolean;
}

/** What to offer. It only spares the caller a refusal: the server decides. */
export function useRights(): Rights {
  const caller = useContext(Caller);
  const isAdmin = caller?.role === "ROLE_ADMIN";
  return {
    isAdmin,
    mayOperate: isAdmin || caller?.role === "ROLE_OPERATOR",
    seesFleet: caller?.hosts === "",
  };
}
