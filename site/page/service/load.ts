// The seam for the hand-in service. A site built with a server loads `entries/page/service.ts`,
// whose default export takes an `Extension`.
import { page, siteUrl } from "../ui/page-data.ts";
import { byId } from "../ui/dom.ts";
import type { WorkStore } from "../storage/store.ts";

export interface Extension {
  server: URL;
  store: WorkStore;
  /** The hand-in notebook for the work as it is now. */
  notebook(): string;
  /** An empty element at the top of the hand-in section. */
  slot: HTMLElement;
}

export interface FrontExtension extends Pick<Extension, "server" | "slot"> {
  /** To be called when work has arrived from another device. */
  onProgress(): void;
}

async function load(name: string, more: object): Promise<void> {
  if (!page.service) return;
  const module = await import(siteUrl(page.service.module));
  module[name]({ server: new URL(siteUrl(page.service.url)), slot: byId("service"), ...more });
}

export const loadExtension = (store: WorkStore, notebook: () => string) =>
  load("default", { store, notebook });

export const loadFrontExtension = (onProgress: () => void) => load("connectFront", { onProgress });
