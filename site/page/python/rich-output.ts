// Tables, figures, estimators and Markdown. They come as data, and are never HTML.
import type { DiagramOutput, ImageOutput, TableOutput, ValueOutput } from "../../host/protocol.ts";
import { openDialog } from "../ui/dialog.ts";
import { codeBlock, el, grid, iconButton, scroller } from "../ui/dom.ts";
import { t } from "../ui/text.ts";
import { orderNumbers } from "./numbers.ts";

export function table({ headers, rows, labels, shape }: TableOutput): HTMLElement {
  return el(
    "div",
    { class: "data-frame" },
    scroller(t("table"), grid(headers, rows, labels)),
    el("p", { class: "muted" }, t("table_shape", { rows: shape[0] ?? 0, columns: shape[1] ?? 1 })),
  );
}

export function figure({ png, alt }: ImageOutput): HTMLElement {
  const image = el("img", { src: `data:image/png;base64,${png}`, alt: alt || t("figure") });
  const zoom = () => {
    const large = scroller(t("figure"), image.cloneNode() as Element);
    openDialog(t("figure"), large).classList.add("zoomed");
  };
  image.addEventListener("click", zoom);
  return el("div", { class: "figure" }, image, iconButton("zoom", t("figure_zoom"), zoom));
}

export function diagram({ parts, is_fitted }: DiagramOutput): HTMLElement {
  const lists = [el("ol")];
  for (const { depth, role, name, settings, is_parallel } of parts) {
    const inner = el("ol", is_parallel ? { class: "parallel" } : {});
    const label = role && role !== name.toLowerCase() && el("small", {}, role);
    const title = el("p", {}, label, el("b", {}, name), settings && el("small", {}, settings));
    lists[depth]?.append(el("li", {}, title, inner));
    lists[depth + 1] = inner;
  }
  return el(
    "div",
    { class: `diagram${is_fitted ? " fitted" : ""}` },
    scroller(t("diagram"), lists[0]!),
    el("p", { class: "muted" }, is_fitted ? t("diagram_fitted") : t("diagram_unfitted")),
  );
}

export function value({ code, text }: ValueOutput): HTMLElement {
  const caption = el("code", { class: "muted" }, code);
  return el(
    "div",
    { class: "value", dir: "ltr" },
    caption,
    text && orderNumbers(codeBlock("", text)),
  );
}

/** Few programs show any, so its source stands in until the renderer has loaded. */
export function prose(text: string): HTMLElement {
  const source = codeBlock("", text);
  import("../ui/markdown.ts").then(({ markdown }) => source.replaceWith(markdown(text)))
    .catch(() => {});
  return source;
}
