// Shows what a program printed, drew, wrote or raised. All of it is untrusted text.
import { Stopped, Unreachable } from "../../host/interpreter.ts";
import { DEFAULT_ENTRY } from "../../host/protocol.ts";
import type { Frame, Location, Output, ProgramError } from "../../host/protocol.ts";
import { button, type Child, codeBlock, el, icon } from "../ui/dom.ts";
import { download } from "../ui/files.ts";
import { messageText, rich, t } from "../ui/text.ts";
import { orderNumbers } from "./numbers.ts";
import { diagram, figure, prose, table, value } from "./rich-output.ts";
import { Terminal } from "./terminal.ts";

export type GoTo = (location: Location) => void;

/** An event on the document, with a Location in a helper file. */
export const GO_TO_HELPER = "go-to-helper";

/** Null for a place in a helper file, which is no line of the notebook or of an example. */
export const entryLine = (location?: Location | null) =>
  location?.file === DEFAULT_ENTRY ? location.line : null;

const lineLinks = new WeakMap<Element, { made: Location; now: Location }>();

export function lineButton(location: Location, goTo: GoTo, kind = "line"): HTMLElement {
  const { file: name, line } = location;
  if (name !== DEFAULT_ENTRY) {
    const open = () => document.dispatchEvent(new CustomEvent(GO_TO_HELPER, { detail: location }));
    return button(kind, open, rich("helper_line", { name, line }));
  }
  const link = { made: location, now: location };
  const made = button(kind, () => goTo(link.now), t("line", { line }));
  lineLinks.set(made, link);
  return made;
}

/** Renumber the line buttons in a box. `locate` gives where a place of that run is now. */
export function followLines(box: HTMLElement, locate: (location: Location) => Location): void {
  for (const each of box.querySelectorAll("button.line")) {
    const link = lineLinks.get(each), now = link && locate(link.made);
    if (!link || !now || now.line === link.now.line) continue;
    link.now = now;
    each.textContent = t("line", { line: now.line });
  }
}

export function sourceLine(frame: Frame, goTo: GoTo): HTMLElement {
  return el(
    "div",
    { class: "source-line", dir: "ltr" },
    el("span", { dir: document.dir }, lineButton(frame, goTo)),
    /^[^<]/.test(frame.function) && el("code", { class: "muted" }, `${frame.function}()`),
    el("code", {}, frame.source),
  );
}

export function traceback(error: ProgramError, goTo: GoTo): HTMLElement {
  const { kind, text, frames, explanation, slip } = error;
  return el(
    "div",
    { class: "traceback" },
    ...frames.map((frame) => sourceLine(frame, goTo)),
    codeBlock("exception", el("strong", {}, kind), text && `: ${text}`),
    explanation && el("p", {}, messageText(explanation)),
    slip && el("p", {}, t("tutor_slip")),
    slip && sourceLine(slip, goTo),
  );
}

export function fileButtons(written: Record<string, string>): HTMLElement | null {
  const buttons = Object.entries(written).map(([path, content]) => {
    const bytes = () => Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
    const save = () => download(path.split("/").at(-1)!, bytes());
    return button("", save, icon("download"), el("bdi", {}, path));
  });
  return buttons[0] ? el("p", { class: "buttons muted" }, t("files_written"), ...buttons) : null;
}

export class OutputView {
  /** All of the standard output, as it came. */
  printed = "";
  #terminal = new Terminal();
  readonly #following = new Set<HTMLElement>();

  constructor(readonly log: HTMLElement, private readonly goTo: GoTo) {}

  clear(): void {
    this.printed = "";
    this.log.replaceChildren();
  }

  add(output: Output): void {
    if (output.type === "image") this.log.append(figure(output));
    else if (output.type === "table") this.log.append(table(output));
    else if (output.type === "diagram") this.log.append(diagram(output));
    else if (output.type === "value") this.log.append(value(output));
    else if (output.type === "markdown") this.log.append(prose(output.text));
    else if (output.type === "note") this.note(messageText(output.message));
    else this.#print(output.type, output.text);
  }

  note(...content: Child[]): void {
    this.log.append(el("p", { class: "output-note muted" }, ...content));
  }

  error(error: ProgramError): void {
    this.log.append(traceback(error, this.goTo));
  }

  /** For a request that got no reply. */
  fail(cause: unknown): void {
    if (cause instanceof Stopped) return this.note(t("stopped"));
    if (cause instanceof Unreachable) return this.note(t("offline_unreachable"));
    this.note(t("python_fault"));
    this.log.append(codeBlock("stderr", String(cause)));
  }

  files(written: Record<string, string>): void {
    const buttons = fileButtons(written);
    if (buttons) this.log.append(buttons);
  }

  ask(prompt: string, onAnswer: (answer: string) => void): void {
    const label = prompt.trim() || t("input_label");
    const input = el("input", { type: "text", dir: "auto", autocapitalize: "off" });
    const send = () => onAnswer(input.value);
    input.addEventListener("keydown", (event) => {
      // Safari ends a composition before the Enter that confirms it, which has only this code.
      if (event.key !== "Enter" || event.isComposing || event.keyCode === 229) return;
      event.preventDefault(); // or the editor, which gets the focus, would take the key too
      send();
    });
    this.log.append(el(
      "div",
      { class: "input buttons" },
      el("label", { class: "bar" }, el("bdi", {}, label), input),
      button("primary", send, t("input_send")),
    ));
    input.focus();
  }

  #print(stream: string, text: string): void {
    if (stream === "stdout") this.printed += text;
    let block = this.log.lastElementChild as HTMLElement | null;
    if (block?.className !== stream) {
      block = this.log.appendChild(codeBlock(stream));
      this.#terminal = new Terminal();
    }
    if (this.#terminal.write(text)) block.append(text);
    else block.textContent = this.#terminal.text;
    // One layout a frame, however fast the program prints.
    if (this.#following.has(block)) return;
    this.#following.add(block);
    requestAnimationFrame(() => {
      this.#following.delete(block);
      orderNumbers(block);
      block.scrollTop = block.scrollHeight;
    });
  }
}
