// After a click on the toolbar, the keyboard is the notebook's again.
import { EditorView } from "@codemirror/view";

/** A button that is pressed by keyboard keeps the focus, so that Tab goes on from there. */
export function returnFocusFrom(toolbar: HTMLElement, focusCell: () => void): void {
  let editor: EditorView | null = null;
  toolbar.addEventListener("pointerdown", ({ pointerType }) => {
    const code = document.activeElement?.closest<HTMLElement>(".cm-editor");
    // On a phone that would bring up the keyboard, over the results.
    editor = code && pointerType === "mouse" ? EditorView.findFromDOM(code) : null;
  });
  toolbar.addEventListener("click", ({ target, detail }) => {
    const focused = document.activeElement!;
    // Safari gives a clicked button's focus to an element around it.
    const hasStayed = toolbar.contains(focused) || focused.contains(toolbar);
    if (!detail || !hasStayed || !(target as Element).closest("button")) return;
    if (editor) editor.focus();
    else focusCell();
  });
}
