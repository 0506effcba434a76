import { createContext } from "preact";

/** Whether to offer changes. It only spares a viewer the refusal: the server decides. */
export const MayOperate = createContext(false);
