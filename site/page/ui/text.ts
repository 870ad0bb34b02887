// The translator. Pass keys as literals: the locale test finds them in the source.
import type { Message } from "../../host/protocol.ts";
import { page } from "./page-data.ts";
import { el } from "./dom.ts";

type Args = Record<string, string | number>;

const PLACEHOLDER = /\{([^{}]+)\}/g;
const translations = new Map<string, string>();

export const language = document.documentElement.lang;

/** Interface text. */
export function t(key: string, args: Args = {}): string {
  return substitute(page.interface[key]!, args);
}

/** Interface text whose values keep their own direction. */
export function rich(key: string, args: Record<string, string | number | Node> = {}): HTMLElement {
  return el("span", {}, ...isolate(page.interface[key]!, args));
}

export function addTranslations(texts: Record<string, string>): void {
  for (const [template, text] of Object.entries(texts)) translations.set(template, text);
}

/** A message from the core or from a lab's checks. Backticks in its template mark code. */
export function messageText({ template, args }: Message): HTMLElement {
  const translation = translations.get(template);
  const parts = (translation ?? template).split(/`([^`]+)`/).flatMap((part, index) =>
    index % 2 ? [el("code", { dir: "ltr" }, substitute(part, args))] : isolate(part, args)
  );
  const foreign = translation === undefined && language !== page.lab?.language;
  return el("span", foreign ? { lang: page.lab?.language ?? "en", dir: "auto" } : {}, ...parts);
}

function substitute(template: string, args: Args): string {
  return template.replace(
    PLACEHOLDER,
    (whole, name) => Object.hasOwn(args, name) ? String(args[name]) : whole,
  );
}

function isolate(template: string, args: Record<string, string | number | Node>) {
  return template.split(PLACEHOLDER).map((part, index) => {
    if (index % 2 === 0) return part;
    const value = Object.hasOwn(args, part) ? args[part] : `{${part}}`;
    return value instanceof Node ? value : el("bdi", {}, String(value));
  });
}
