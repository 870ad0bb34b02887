// Advice on the method as cells run: leaks, and how many models the test rows have scored.
import { type Range, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import type { CellLine, Location, Look, MethodReply } from "../../../host/protocol.ts";
import { type GoTo, lineButton } from "../../python/output.ts";
import { asList, asObject, asText, orUndefined } from "../../storage/json.ts";
import { openDialog } from "../../ui/dialog.ts";
import { announce, byId, type Child, el, icon, onClick, setChildren } from "../../ui/dom.ts";
import { lab, root } from "../../ui/page-data.ts";
import { language, messageText, rich, t } from "../../ui/text.ts";

const STORAGE_KEY = `foldlab looks ${root.pathname} ${lab.slug}`;

export const markLeaks = StateEffect.define<number[]>();
export const leakLines = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { changes, effects, newDoc }) {
    const lines = effects.find((each) => each.is(markLeaks))?.value;
    const mark = (line: number): Range<Decoration> =>
      Decoration.line({ class: "cm-leak-line" }).range(newDoc.line(line).from);
    if (!lines) return marks.map(changes);
    return Decoration.set(lines.filter((line) => line <= newDoc.lines).map(mark), true);
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** A model's name may be that of others too, so it is shown with when and how it was scored. */
interface SeenLook extends Look {
  time: string;
  code: string;
}

const clock = new Intl.DateTimeFormat(language, { timeStyle: "medium", numberingSystem: "latn" });

export class LiveMethod {
  #advice: MethodReply;
  /** All looks in this tab. Running afresh, or reloading, does not undo what the learner has seen. */
  readonly #looks: Map<string, SeenLook>;

  /** `locate` gives where a line is now, unless its cell has changed since it ran. */
  constructor(
    private readonly locate: (place: CellLine) => Location | undefined,
    private readonly codeAt: (place: CellLine) => string,
    private readonly goTo: GoTo,
  ) {
    const { looks } = this.#advice = storedAdvice();
    this.#looks = new Map(looks.map((look) => [look.rows + look.model, look]));
    onClick("looks", () => this.#explain());
    this.#showCount();
  }

  /** The session starts again. */
  clear(): void {
    this.#advice = { ...this.#advice, looks: [], findings: [] };
    for (const look of this.#looks.values()) look.place = null;
  }

  observe(advice: MethodReply): void {
    const [findings, count] = [this.#advice.findings.length, this.#counted.length];
    // A run that has not split the rows yet does not undo the count.
    const { test_rows } = advice.test_rows.length ? advice : this.#advice;
    this.#advice = { ...advice, test_rows };
    const time = clock.format();
    for (const look of advice.looks) {
      const key = look.rows + look.model;
      const first = this.#looks.get(key) ??
        { time, code: look.place ? this.codeAt(look.place) : "" };
      this.#looks.set(key, { ...first, ...look });
    }
    const stored = JSON.stringify({ test_rows, looks: [...this.#looks.values()] });
    orUndefined(() => sessionStorage.setItem(STORAGE_KEY, stored)); // or it lasts until a reload
    const now = this.#counted.length;
    this.#showCount();
    if (advice.findings.length > findings) announce(t("advice_announced"));
    else if (now > count) announce(t("looks", { count: now }));
  }

  get leaks(): number[] {
    return this.#advice.findings.flatMap(({ place }) => this.locate(place)?.line ?? []);
  }

  /** What to say under a cell. `key` changes whenever that does. */
  adviceFor(cell: number): { key: string; rows(): Child[] } {
    const findings = this.#advice.findings.flatMap(({ place, advice }) => {
      const location = place.cell === cell && this.locate(place);
      return location ? [{ location, advice }] : [];
    });
    const looks = this.#counted;
    const count = looks.length > 1 && looks.at(-1)!.place?.cell === cell ? looks.length : 0;
    return {
      key: JSON.stringify([findings, count]),
      rows: () => [
        ...findings.map(({ location, advice }) =>
          el(
            "p",
            {},
            icon("alert"),
            el("span", {}, ...advice.flatMap((each) => [messageText(each), " "])),
            lineButton(location, this.goTo),
          )
        ),
        count > 0 && el("p", {}, icon("eye"), el("span", {}, t("looks_many", { count }))),
      ],
    };
  }

  /** With several tables, those of the test rows that have scored the most. */
  get #counted(): SeenLook[] {
    const looks = [...this.#looks.values()];
    const groups = this.#advice.test_rows.map((rows) => looks.filter((look) => look.rows === rows));
    return groups.sort((one, other) => other.length - one.length)[0] ?? [];
  }

  #showCount(): void {
    const count = this.#counted.length;
    // In a narrow bar the words are cut short, and never the number.
    const parts = [...rich("looks", { count }).childNodes].map((part) =>
      part instanceof Text ? el("span", {}, part) : part as HTMLElement
    );
    const badge = setChildren(byId("looks"), icon("eye"), ...parts);
    badge.title = t("looks", { count });
    badge.hidden = !this.#advice.test_rows.length;
    badge.classList.toggle("warn", count > 1);
  }

  #explain(): void {
    const leave: GoTo = (location) => (dialog.close(), this.goTo(location));
    const looks = this.#counted;
    // The models of one loop share a row.
    const groups = Map.groupBy(looks, ({ name, time, code }) => [name, time, code].join());
    const rows = [...groups.values()].map((group) => {
      const { name, time, code, place } = group[0]!;
      const location = place && this.locate(place);
      const where = location ? lineButton(location, leave) : t("looks_replaced");
      const title = el("b", { dir: "ltr" }, name, group.length > 1 && ` × ${group.length}`);
      const facts = [title, " · ", el("bdi", {}, time), " ", where];
      return el("li", {}, ...facts, code && el("div", {}, el("code", { dir: "ltr" }, code)));
    });
    const dialog = openDialog(
      t("looks", { count: looks.length }),
      el("p", {}, t("looks_why"), " ", t("advice_free")),
      rows.length > 0 && el("ul", { class: "looks" }, ...rows),
    );
  }
}

function storedAdvice(): Omit<MethodReply, "looks"> & { looks: SeenLook[] } {
  const stored = asObject(orUndefined(() => JSON.parse(sessionStorage.getItem(STORAGE_KEY)!)));
  const looks = asList(stored.looks).map(asObject).map(({ rows, model, name, time, code }) => ({
    rows: asText(rows),
    model: asText(model),
    name: asText(name),
    time: asText(time),
    code: asText(code),
    place: null,
  }));
  return { test_rows: asList(stored.test_rows).map(asText), looks, findings: [] };
}
