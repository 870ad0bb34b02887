// What a site gains when it is built with a hand-in service.
import { page } from "../../page/ui/page-data.ts";
import { el } from "../../page/ui/dom.ts";
import type { Extension, FrontExtension } from "../../page/service/load.ts";
import { asApiError } from "../../page/service/client.ts";
import { setUpSignIn } from "../../page/service/sign-in.ts";
import { startAutoSync } from "../../page/service/auto-sync.ts";
import { handInPanel } from "../../page/service/hand-in.ts";
import { Sync } from "../../page/service/sync.ts";
import { WorkStore } from "../../page/storage/store.ts";
import { t } from "../../page/ui/text.ts";

export default function connect({ server, store, notebook, slot }: Extension): void {
  setUpSignIn(server, slot, (session) => {
    const { content, flush } = startAutoSync(session, store);
    const handIn = handInPanel(session.client, session.outbox, store, notebook);
    return { content: [...handIn, ...content], flush };
  });
}

export function connectFront({ server, slot, onProgress }: FrontExtension): void {
  setUpSignIn(server, slot, ({ client, student }) => {
    async function exchange(): Promise<boolean> {
      const syncs = page.labs.map((slug) => new Sync(client, student, new WorkStore(slug)));
      await Promise.all(syncs.map((sync) => sync.exchange(true).catch(asApiError)));
      onProgress();
      return !syncs.some((sync) => sync.hasUnsentChanges);
    }
    exchange();
    return { content: [el("p", {}, t("service_follows"))], flush: exchange };
  });
}
