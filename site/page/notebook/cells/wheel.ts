// A long output that the wheel brings under the pointer must not catch the wheel.

const [TREMOR, PAUSE_MS] = [5, 1000];

const boxOf = ({ target }: Event) => (target as Element).closest("pre, .table-scroll");

/** Until the hand moves or pauses, the wheel keeps to what it began on. */
export function keepWheelOn(scroller: HTMLElement, outputs: HTMLElement): void {
  let last: WheelEvent | undefined;
  let beganOn: Element | null = null;
  scroller.addEventListener("wheel", (event) => {
    const goesOn = last && event.timeStamp - last.timeStamp < PAUSE_MS &&
      Math.hypot(event.x - last.x, event.y - last.y) < TREMOR;
    if (!goesOn) beganOn = boxOf(event);
    last = event;
  }, { capture: true, passive: true });
  outputs.addEventListener("wheel", (event) => {
    const { ctrlKey, shiftKey, deltaX, deltaY } = event;
    const isUpOrDown = !ctrlKey && !shiftKey && Math.abs(deltaY) > Math.abs(deltaX);
    const box = boxOf(event);
    if (!isUpOrDown || !box || box === beganOn || box.scrollHeight <= box.clientHeight) return;
    const before = scroller.scrollTop;
    scroller.scrollTop += deltaY;
    if (scroller.scrollTop !== before) event.preventDefault();
  }, { passive: false });
}
