// Takes back what was done to cells, and leaves what was typed, as Jupyter's Z does.
import { invertedEffects, isolateHistory, redo, undo } from "@codemirror/commands";
import type { ChangeSpec, EditorState, StateCommand } from "@codemirror/state";
import { Annotation, StateEffect, StateField } from "@codemirror/state";
import { type Cell, cellAt } from "./cell-field.ts";

export type Edit = { changes?: ChangeSpec; cursor: number } | undefined;
/** It gives no edit if later changes leave nothing to take back. */
type Reversal = (state: EditorState) => Edit;
/** It is given the cell that held the cursor before an action, and the one that did after it. */
export type Reverser = (before: Cell, after: Cell, then: EditorState) => Reversal;

const MAX_ACTIONS = 100;
const reversedBy = Annotation.define<Reverser>();
const setReversals = StateEffect.define<Reversal[]>();

const reversals = StateField.define<Reversal[]>({
  create: () => [],
  update(list, edit) {
    const { effects, startState } = edit, reverser = edit.annotation(reversedBy);
    if (!reverser) return effects.findLast((each) => each.is(setReversals))?.value ?? list;
    const reversal = reverser(cellAt(startState), cellAt(edit.state), startState);
    return [...list.slice(1 - MAX_ACTIONS), reversal];
  },
});

/** How many of the latest edits took an action back. */
const takenBack = StateField.define<number>({
  create: () => 0,
  update(count, edit) {
    if (edit.isUserEvent("reverse")) return count + 1;
    if (edit.isUserEvent("undo")) return Math.max(count - 1, 0);
    return edit.docChanged ? 0 : count;
  },
});

export const cellHistory = [
  reversals,
  takenBack,
  invertedEffects.of(({ startState, state }) => {
    const before = startState.field(reversals, false);
    return before && before !== state.field(reversals) ? [setReversals.of(before)] : [];
  }),
];

/** One step of the editor's own undo. */
const stepOf = ({ changes, cursor }: NonNullable<Edit>) => (
  { changes, selection: { anchor: cursor }, scrollIntoView: true }
);

export function command(
  edit: (cell: Cell, state: EditorState) => Edit,
  reverser?: Reverser,
): StateCommand {
  return ({ state, dispatch }) => {
    const made = edit(cellAt(state), state);
    if (!made) return false;
    const annotations = [isolateHistory.of("full"), ...reverser ? [reversedBy.of(reverser)] : []];
    dispatch(state.update({ ...stepOf(made), annotations }));
    return true;
  };
}

export const undoAction: StateCommand = ({ state, dispatch }) => {
  const list = state.field(reversals);
  const at = list.findLastIndex((reversal) => reversal(state));
  if (at < 0) return false;
  dispatch(state.update({
    ...stepOf(list[at]!(state)!),
    effects: setReversals.of(list.slice(0, at)),
    annotations: isolateHistory.of("full"),
    userEvent: "reverse",
  }));
  return true;
};

export const redoAction: StateCommand = (target) =>
  target.state.field(takenBack) ? undo(target) : redo(target);
