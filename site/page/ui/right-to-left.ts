// Right-to-left text in quotes would take the code after it along, and show `-1.5` as `1.5-`.
import { Decoration, Direction, EditorView, MatchDecorator } from "@codemirror/view";
import { ViewPlugin, type ViewUpdate } from "@codemirror/view";

export const RIGHT_TO_LEFT = /[\u0590-\u08ff]/;

const apart = Decoration.mark({ attributes: { dir: "ltr" }, bidiIsolate: Direction.LTR });
const quotes = new MatchDecorator({
  regexp: /"[^"]*"|'[^']*'/g,
  decoration: ([text]) => RIGHT_TO_LEFT.test(text) ? apart : null,
});

export const quotesApart = ViewPlugin.define((view) => ({
  marks: quotes.createDeco(view),
  update(update: ViewUpdate) {
    this.marks = quotes.updateDeco(update, this.marks);
  },
}), {
  provide(plugin) {
    const marks = (view: EditorView) => view.plugin(plugin)?.marks ?? Decoration.none;
    return [EditorView.outerDecorations.of(marks), EditorView.bidiIsolatedRanges.of(marks)];
  },
});
