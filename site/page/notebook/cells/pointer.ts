// A script or a voice command clicks on the middle of the editor, where a frame may lie. So the
// frames' plain text lets a pointer through that has jumped there. A drag still selects that text.

/** A hand that aims at something ends in short steps. */
const MOUSE_STEP = 30;

/** `edit` puts the cursor in the cell of that part of a frame. */
export function letJumpsThrough(
  scroller: HTMLElement,
  layer: HTMLElement,
  edit: (part: Element) => void,
): void {
  const point = (isPointed: boolean) => layer.classList.toggle("pointed", isPointed);
  scroller.addEventListener("pointermove", ({ movementX, movementY, buttons }) => {
    const step = Math.hypot(movementX, movementY);
    if (step && !buttons) point(step < MOUSE_STEP);
  });
  scroller.addEventListener("pointerleave", () => point(false));
  scroller.addEventListener("pointerdown", ({ pointerType }) => {
    if (pointerType === "touch") point(true);
  });
  scroller.addEventListener("mousedown", (event) => {
    if (layer.contains(event.target as Node)) return;
    const wasPointed = layer.matches(".pointed");
    point(true);
    const part = document.elementFromPoint(event.x, event.y)!;
    if (!layer.contains(part)) return void point(wasPointed);
    event.stopPropagation();
    event.preventDefault();
    if (event.button !== 0) return;
    (part.closest<HTMLElement>("[tabindex]") ?? scroller).focus({ preventScroll: true });
    selectFrom(event, () => (point(false), edit(part)));
  }, true);
}

/** Boxes that scroll always take the pointer, for the wheel and for their scroll bars. */
export function markScrolling(part: Element): void {
  for (const box of part.querySelectorAll("pre, .table-scroll")) {
    const scrolls = box.scrollHeight > box.clientHeight || box.scrollWidth > box.clientWidth;
    box.classList.toggle("scrolls", scrolls);
  }
}

function caretAt({ x, y }: MouseEvent): [Node, number] | undefined {
  const position = document.caretPositionFromPoint?.(x, y);
  if (position) return [position.offsetNode, position.offset];
  const range = document.caretRangeFromPoint?.(x, y);
  return range ? [range.startContainer, range.startOffset] : undefined;
}

/** As the browser does for a press that it has seen. */
function selectFrom(press: MouseEvent, ifNothing: () => void): void {
  const selection = getSelection()!;
  selection.collapse(...caretAt(press) ?? [press.target as Node, 0]);
  if (press.detail > 1) {
    const unit = press.detail === 2 ? "word" : "lineboundary";
    selection.modify("move", "backward", unit);
    selection.modify("extend", "forward", unit);
  }
  const pressed = new AbortController(), { signal } = pressed;
  addEventListener("mousemove", (event) => {
    const caret = press.detail < 2 && caretAt(event);
    if (caret) selection.extend(...caret);
  }, { signal });
  addEventListener("mouseup", () => {
    pressed.abort();
    if (selection.isCollapsed) ifNothing();
  }, { signal });
}
