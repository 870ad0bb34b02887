// The panel that lists the session's variables, and the files that it wrote.
import type { CellReply, Variable } from "../../../host/protocol.ts";
import { fileButtons } from "../../python/output.ts";
import { byId, el, grid, setChildren } from "../../ui/dom.ts";
import { t } from "../../ui/text.ts";

export class Variables {
  #files: Record<string, string> = {};

  observe({ variables, written, removed }: CellReply): void {
    Object.assign(this.#files, written);
    for (const path of removed) delete this.#files[path];
    this.show(variables);
  }

  clear(): void {
    this.#files = {};
    this.show([]);
  }

  show(variables: Variable[]): void {
    const heads = [
      t("variable_name"),
      t("variable_type"),
      t("variable_shape"),
      t("variable_value"),
    ];
    const row = ({ name, type, shape, value }: Variable) => [name, type, shape.join(" × "), value];
    const table = Object.assign(grid([heads], variables.map(row)), { dir: "ltr" });
    const empty = el("p", { class: "muted" }, t("variables_empty"));
    setChildren(byId("variable-list"), variables.length ? table : empty, fileButtons(this.#files));
  }
}
