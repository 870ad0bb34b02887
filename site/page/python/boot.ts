import type { Interpreter, State } from "../../host/interpreter.ts";

/** The interpreter that `entries/page/boot.ts` starts before the rest of the page has loaded. */
export interface Boot {
  interpreter: Interpreter;
  state: State;
  onState(): void;
}
