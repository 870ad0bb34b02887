// The seam for the hand-in service. A site built with a server loads `entries/page/service.ts`,
// whose default export takes an `Extension`. It may import `text.ts`, `dom.ts` and `notices.ts`.
import { page, siteUrl } from "./data.ts";
import { byId } from "./dom.ts";
import type { WorkStore } from "./store.ts";

export interface Extension {
  server: URL;
  store: WorkStore;
  /** The hand-in notebook for the work as it is now. */
  notebook(): string;
  /** An empty element at the top of the hand-in section. */
  slot: HTMLElement;
}

export async function loadExtension(store: WorkStore, notebook: () => string): Promise<void> {
  if (!page.service) return;
  const { default: connect } = await import(siteUrl(page.service.module));
  const server = new URL(siteUrl(page.service.url));
  connect({ server, store, notebook, slot: byId("service") } satisfies Extension);
}
