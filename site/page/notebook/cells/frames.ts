// Lays each cell's frame over the editor, which leaves gaps for its head and its foot.
// As CodeMirror widgets they would be part of the textbox, and exist only while in view.
import { type EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import { cellAt, cellField, cellsOf } from "./cell-field.ts";
import { letJumpsThrough, markScrolling } from "./pointer.ts";
import { keepWheelOn } from "./wheel.ts";
import { Widget } from "./widget.ts";

export interface CellFrame {
  box: HTMLElement;
  head: HTMLElement;
  foot: HTMLElement;
}

type Gaps = Map<number, [above: number, below: number]>;

const BETWEEN_CELLS = 10;
/** With more cells, drawing those out of view would slow typing. */
const FEW_CELLS = 20;
const REVEAL_MARGIN = 72;
const UNTIL_MEASURED: [number, number] = [16, 38];

function gap(height: number, side: number): Decoration {
  const draw = () => {
    const box = document.createElement("div");
    box.style.height = `${height}px`;
    return box;
  };
  return Decoration.widget({ widget: new Widget(height, draw, height), block: true, side });
}

const setGaps = StateEffect.define<Gaps>();
const gapField = StateField.define<Gaps>({
  create: () => new Map(),
  update: (gaps, { effects }) => effects.find((each) => each.is(setGaps))?.value ?? gaps,
});

const gapsOf = (state: EditorState, id: number) => state.field(gapField).get(id) ?? UNTIL_MEASURED;

// A foot shares the gap above the next cell. When CodeMirror reads what was typed, it loses a line
// break that follows a widget.
const gapWidgets = EditorView.decorations.compute([cellField, gapField], (state) => {
  let footAbove = 0;
  const ranges = cellsOf(state).map(({ id, from }) => {
    const [head, foot] = gapsOf(state, id);
    const range = gap(footAbove + head, -1).range(from);
    footAbove = foot;
    return range;
  });
  return Decoration.set([...ranges, gap(footAbove, 1).range(state.doc.length)]);
});

export class Frames {
  readonly extension = [
    gapField,
    gapWidgets,
    EditorView.updateListener.of(({ docChanged, geometryChanged }) => {
      if (docChanged || geometryChanged) this.#place();
    }),
  ];
  readonly #sizes = new ResizeObserver((resized) => {
    for (const { target } of resized) markScrolling(target);
    this.measureSoon();
  });
  #shown: CellFrame[] = [];
  #afterMeasuring?: (() => void)[];

  constructor(
    private readonly view: EditorView,
    private readonly layer: HTMLElement,
    private readonly frameOf: (id: number) => CellFrame,
  ) {
    view.scrollDOM.append(layer);
    keepWheelOn(view.scrollDOM, layer);
    letJumpsThrough(view.scrollDOM, layer, (part) => {
      const cell = cellsOf(view.state).find(({ id }) => frameOf(id).box.contains(part));
      if (cell && cell !== cellAt(view.state)) view.dispatch({ selection: { anchor: cell.to } });
      view.focus();
    });
  }

  /** Call it when a frame's content changes, so that the code makes room in the same paint. */
  measureSoon(then = () => {}): void {
    if (!this.#afterMeasuring) {
      requestAnimationFrame(() => {
        const waiting = this.#afterMeasuring!;
        this.#afterMeasuring = undefined;
        this.measure();
        for (const action of waiting) action();
      });
    }
    (this.#afterMeasuring ??= []).push(then);
  }

  /** Scroll as little as it takes to show a foot, with a line or two of code on either side. */
  reveal(foot: HTMLElement): void {
    foot.style.contentVisibility = "visible"; // so that its height is known
    this.measureSoon(() => {
      const { scrollDOM } = this.view;
      if (scrollDOM.scrollHeight <= scrollDOM.clientHeight + 1) {
        if (scrollDOM.getBoundingClientRect().bottom < innerHeight) return;
        return foot.scrollIntoView({ block: "nearest" });
      }
      // Beside the lesson only the editor may scroll.
      const [inner, outer] = [foot.getBoundingClientRect(), scrollDOM.getBoundingClientRect()];
      const toTop = inner.top - outer.top - REVEAL_MARGIN;
      const toBottom = inner.bottom - outer.bottom + REVEAL_MARGIN;
      scrollDOM.scrollTop += Math.min(toTop, Math.max(toBottom, 0));
    });
  }

  measure(): void {
    this.#arrange();
    const { state } = this.view;
    const gaps: Gaps = new Map(
      cellsOf(state).map(({ id }) => {
        const { head, foot } = this.frameOf(id);
        return [id, [head.offsetHeight + BETWEEN_CELLS, foot.offsetHeight]];
      }),
    );
    if (String([...gaps]) !== String([...state.field(gapField)])) {
      this.view.dispatch({ effects: setGaps.of(gaps) });
    }
    this.#place();
  }

  #arrange(): void {
    const frames = cellsOf(this.view.state).map(({ id }) => this.frameOf(id));
    const wanted = new Set(frames);
    for (const { box, head, foot } of this.#shown.filter((frame) => !wanted.has(frame))) {
      box.remove();
      for (const part of [head, foot]) this.#sizes.unobserve(part);
    }
    let next = this.layer.firstElementChild;
    for (const { box, head, foot } of frames) {
      if (box === next) next = box.nextElementSibling;
      else {
        this.layer.insertBefore(box, next);
        for (const part of [head, foot]) this.#sizes.observe(part);
      }
    }
    this.#shown = frames;
    this.layer.classList.toggle("many", frames.length > FEW_CELLS);
  }

  #place(): void {
    this.#arrange();
    const { view } = this;
    let footAbove = 0;
    for (const { id, from, to } of cellsOf(view.state)) {
      const top = view.lineBlockAt(from).top + footAbove + BETWEEN_CELLS;
      footAbove = to < view.state.doc.length ? gapsOf(view.state, id)[1] : 0;
      const { style } = this.frameOf(id).box;
      style.top = `${top + view.documentPadding.top}px`;
      style.height = `${view.lineBlockAt(to).bottom + footAbove - top}px`;
    }
  }
}
