import { history, undo } from "@codemirror/commands";
import { EditorState, type StateCommand } from "@codemirror/state";
import * as commands from "../page/notebook/cells/cell-edits.ts";
import { cellField, cellsOf } from "../page/notebook/cells/cell-field.ts";
import { cellHistory, redoAction, undoAction } from "../page/notebook/cells/cell-history.ts";
import { hasCode, parseCells, stepsOf } from "../page/notebook/cells/cells.ts";
import { joinTextLines, textCells } from "../page/notebook/cells/text-cells.ts";
import { equal, fc } from "./support.ts";

/** `|` is the cursor. */
const stateOf = (text: string) =>
  EditorState.create({
    doc: text.replace("|", ""),
    selection: { anchor: text.indexOf("|") },
    extensions: [cellField, cellHistory, textCells, commands.keepMarks, history()],
  });

function after(state: EditorState, ...steps: StateCommand[]): EditorState {
  for (const step of steps) step({ state, dispatch: (edit) => state = edit.state });
  return state;
}

const shown = ({ doc, selection: { main } }: EditorState) =>
  `${doc.sliceString(0, main.head)}|${doc.sliceString(main.head)}`;
const type = (text: string): StateCommand => ({ state, dispatch }) => {
  dispatch(state.update(state.replaceSelection(text), { userEvent: "input" }));
  return true;
};
const ids = (state: EditorState) => cellsOf(state).map(({ id }) => id);
const NOTE = "# %% [markdown]\n";

Deno.test("each command makes the edit that Jupyter would", () => {
  const cases: [StateCommand, string, string][] = [
    [commands.addBelow(false), "a|\n# %%\nb", "a\n# %%\n|\n# %%\nb"],
    [commands.addBelow(true), "a|", `a\n${NOTE}# |`],
    [commands.goToCell(1), "a|\n# %%\n# Here\n\n# %%", "a\n# %%\n# Here\n|\n# %%"],
    [commands.goToCell(1), "a|\n# %%\n# Here", "a\n# %%\n|# Here"],
    [commands.addAbove, "a|", "# %%\n|\n# %%\na"],
    [commands.deleteCell, "a|\n# %% B\nb", "# %% B\n|b"],
    [commands.deleteCell, "a\n# %%\nb|", "a|"],
    [commands.pasteCell("# %%\nc", true), "a|\n# %%\nb", "a\n# %%\nc|\n# %%\nb"],
    [commands.pasteCell("# %%\nc", false), "a|", "# %%\nc|\n# %%\na"],
    [commands.moveCell(-1), "a\n# %% B\nb|", "# %% B\nb|\n# %%\na"],
    [commands.moveCell(1), "a|\n# %% B\nb", "# %% B\nb\n# %%\na|"],
    [commands.splitCell, "a\nb|b", "a\n# %%\n|bb"],
    [commands.splitCell, "a|\nb", "a\n# %%\n|b"],
    [commands.convertCell(true), "# %%\nHi|", `${NOTE}# Hi|`],
    [commands.convertCell(false), `${NOTE}# x = 1|`, "# %%\nx = 1|"],
    [commands.joinBackward, "a\n# %%\n|b", "a\n|b"],
    [commands.joinBackward, "a\n# %% 2. Step\n|b", "a\n# %% 2. Step\n|b"],
    [commands.joinBackward, `a\n${NOTE}# |`, "a|"],
    [joinTextLines, `${NOTE}# a\n# |b`, `${NOTE}# a|b`],
    [type("c"), "a\n# %|%\nb", "a\n# %%\nc|\nb"],
    [type("c"), "a\n|# %% 2. Step", "a\n# %% 2. Step\nc|"],
    [type("\n"), "# |%%\nb", "# %%\n|\nb"],
    [type("c"), "# %%| [markdown]\n# b", `${NOTE}# c|\n# b`],
    [type(" Title"), "# %%|\nb", "# %% Title|\nb"],
    [type("\n"), "a\n|# %%\nb", "a\n\n|# %%\nb"],
    [type("\n"), `${NOTE}# a|`, `${NOTE}# a\n# |`],
    [type("x\n# Title\ny"), `${NOTE}# |`, `${NOTE}# x\n# # Title\n# y|`],
  ];
  for (const [command, before, expected] of cases) {
    equal(shown(after(stateOf(before), command)), expected, before);
  }
});

Deno.test("a cell keeps its id when it is edited, moved, or deleted and brought back", () => {
  const start = stateOf("a = 1\n# %%\nb = 2|\n# %%\nc = 3");
  const [a, b, c] = ids(start);
  equal(ids(after(start, type("0"), commands.moveCell(-1))), [b, a, c]);
  equal(ids(after(start, commands.deleteCell)), [a, c]);
  equal(ids(after(start, commands.deleteCell, undo)), [a, b, c]);
});

Deno.test("no commands lose code or share an id, and undo takes them all back", () => {
  const { addAbove, addBelow, goToCell, joinBackward, moveCell, splitCell } = commands;
  const anyCommand = fc.constantFrom(
    ...[addAbove, addBelow(true), addBelow(false), splitCell, joinBackward],
    ...[moveCell(1), moveCell(-1), goToCell(1), goToCell(-1)],
  );
  const anyLine = fc.constantFrom("x = 1", "  y", "", "# %%", "# %% 2. Step", NOTE.trim(), "# hi");
  const code = ({ doc }: EditorState) => [...doc.iterLines()].filter((l) => /^[x ]/.test(l)).sort();
  const anyCase = [fc.array(anyLine), fc.nat(), fc.array(anyCommand)] as const;
  fc.assert(fc.property(...anyCase, (lines, place, steps) => {
    const text = lines.join("\n"), at = place % (text.length + 1);
    const start = stateOf(`${text.slice(0, at)}|${text.slice(at)}`);
    const end = after(start, ...steps);
    equal(code(end), code(start));
    equal(new Set(ids(end)).size, ids(end).length);
    equal(after(end, ...steps.map(() => undo)).doc.toString(), text);
  }));
});

Deno.test("nothing typed in a text cell becomes code", () => {
  const anyKey = fc.constantFrom("a", " ", "\n", "#", "x = 1\ny = 2", "\n\n  z");
  fc.assert(fc.property(fc.array(anyKey), fc.nat(4), (keys, at) => {
    const start = stateOf(`${NOTE}${"# hi".slice(0, at)}|${"# hi".slice(at)}`);
    equal(cellsOf(after(start, ...keys.map(type))).some(hasCode), false);
  }));
});

Deno.test("a text cell that holds code is a code cell", () => {
  equal(parseCells(`${NOTE}# a\n${NOTE}a`).map(({ isText }) => isText), [true, false]);
});

Deno.test("a mark names its steps", () => {
  const marks = ["2. Fit", "1 and 3. Both", "4 to 6. EM", "Step 7:", "5 folds", "Fit"];
  equal(marks.map((mark) => stepsOf(`# %% ${mark}`)), [[2], [1, 3], [4, 5, 6], [7], [], []]);
});

Deno.test("undoing a cell's action leaves what was typed since", () => {
  const { addAbove, addBelow, convertCell, deleteCell, moveCell, splitCell } = commands;
  const start = "# %%\na\n# %%\nb|\nc\n# %%\nd";
  const cases: [StateCommand[], string][] = [
    [[type("1"), undoAction], "# %%\na\n# %%\nb1\nc\n# %%\nd"],
    [[deleteCell, type("1"), undoAction], "# %%\na\n# %%\nb\nc\n# %%\n1d"],
    [[moveCell(-1), type("1"), undoAction], "# %%\na\n# %%\nb1\nc\n# %%\nd"],
    [[splitCell, type("1"), undoAction], "# %%\na\n# %%\nb\n1c\n# %%\nd"],
    [[convertCell(true), type("1"), undoAction], "# %%\na\n# %%\nb\nc1\n# %%\nd"],
    [[deleteCell, addBelow(false), type("1"), undoAction], `${start}\n# %%\n1`],
    [[addAbove, moveCell(-1), convertCell(true), undoAction, undoAction, undoAction], start],
    [[deleteCell, deleteCell, deleteCell, undoAction, undoAction, undoAction], start],
    [[deleteCell, undo, undoAction], start],
    [[deleteCell, undoAction, redoAction], "# %%\na\n# %%\nd"],
    [[deleteCell, undoAction, redoAction, undoAction], start],
  ];
  for (const [at, [steps, expected]] of cases.entries()) {
    equal(String(after(stateOf(start), ...steps).doc), expected.replace("|", ""), `case ${at}`);
  }
});
