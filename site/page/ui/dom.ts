// Elements are built from nodes and text, never from markup, so that no text can become markup.

export type Child = Node | string | null | undefined | false;

function fill<E extends Element>(
  node: E,
  attributes: Record<string, string>,
  children: Child[],
): E {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return setChildren(node, ...children);
}

export function setChildren<E extends Element>(node: E, ...children: Child[]): E {
  node.replaceChildren(...children.filter((child) => child) as (Node | string)[]);
  return node;
}

export function el<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Record<string, string>, ...children: Child[]) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function icon(name: string): SVGElement {
  const drawing = svg("use", { href: `#icon-${name}` });
  return svg("svg", { class: `icon icon-${name}`, "aria-hidden": "true" }, drawing);
}

export function button(kind: string, action: () => void, ...children: Child[]): HTMLButtonElement {
  const node = el("button", { type: "button", class: kind }, ...children);
  node.addEventListener("click", action);
  return node;
}

export function iconButton(name: string, label: string, action: () => void): HTMLButtonElement {
  return Object.assign(button("quiet square", action, icon(name)), {
    ariaLabel: label,
    title: label,
  });
}

export function disclosure(label: Child, ...body: Child[]): HTMLDetailsElement {
  return el("details", { class: "disclosure" }, el("summary", {}, label, icon("down")), ...body);
}

/** Code and what it prints read left to right in any language, and scroll by keyboard. */
export function codeBlock(kind: string, ...children: Child[]): HTMLPreElement {
  return el("pre", { class: kind, dir: "ltr", tabindex: "0" }, ...children);
}

export function scroller(label: string, content: Element): HTMLElement {
  const attributes = { class: "table-scroll", dir: "ltr", tabindex: "0", role: "group" };
  return el("div", { ...attributes, "aria-label": label }, content);
}

/** The first `labels` cells of a row name it. An upper title reaches over the empty ones after it. */
export function grid(headers: string[][], rows: string[][], labels = 1): HTMLTableElement {
  const heading = (scope: string, text: string) => text ? el("th", { scope }, text) : el("td");
  const head = headers.map((titles, level) => {
    const cells: HTMLTableCellElement[] = [];
    for (const [at, title] of titles.entries()) {
      if (!title && at > labels && level < headers.length - 1) cells.at(-1)!.colSpan++;
      else cells.push(heading("col", title));
    }
    return el("tr", {}, ...cells);
  });
  const cell = (text: string, at: number) =>
    at < labels ? heading("row", text) : el("td", {}, text);
  const body = rows.map((row) => el("tr", {}, ...row.map(cell)));
  return el("table", {}, el("thead", {}, ...head), el("tbody", {}, ...body));
}

export function byId<E extends HTMLElement = HTMLElement>(id: string): E {
  return document.getElementById(id) as E;
}

export function all<E extends HTMLElement = HTMLElement>(
  selector: string,
  within: ParentNode = document,
): E[] {
  return [...within.querySelectorAll<E>(selector)];
}

export function onClick(id: string, action: () => void): void {
  document.getElementById(id)?.addEventListener("click", action);
}

/** The words of a space-separated attribute. */
export const words = (list?: string) => list?.split(" ").filter(Boolean) ?? [];

export function announce(text: string): void {
  byId("announcer").replaceChildren(el("p", {}, text));
}

export function closeMenusOnLeave(): void {
  for (const menu of all<HTMLDetailsElement>("details.menu")) {
    const close = () => {
      if (menu.contains(document.activeElement)) menu.querySelector("summary")!.focus();
      menu.open = false;
    };
    menu.querySelector(".menu-items")!.addEventListener("click", close, { capture: true });
    menu.addEventListener("keydown", (event) => event.key === "Escape" && close());
    for (const type of ["pointerdown", "focusin"]) {
      document.addEventListener(type, ({ target }) => {
        // Safari gives a clicked button's focus to the nearest focusable element around it.
        const around = type === "focusin" && (target as Node).contains(menu);
        if (!menu.contains(target as Node) && !around) menu.open = false;
      });
    }
  }
}
