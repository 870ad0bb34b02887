// What a site gains when it is built with a hand-in service.
import { startAutoSync } from "../../page/service/auto-sync.ts";
import { asApiError } from "../../page/service/client.ts";
import { handInPanel } from "../../page/service/hand-in.ts";
import { setUpSignIn } from "../../page/service/sign-in.ts";
import { Sync } from "../../page/service/sync.ts";
import { WorkStore } from "../../page/storage/store.ts";
import { el } from "../../page/ui/dom.ts";
import { page } from "../../page/ui/page-data.ts";
import { t } from "../../page/ui/text.ts";

export function connectLab(store: WorkStore): void {
  setUpSignIn((session) => {
    const { content, flush } = startAutoSync(session, store);
    return { content: [...handInPanel(session, store), ...content], flush };
  });
}

/** `onProgress` is called when work has arrived from another device. */
export function connectFront(onProgress: () => void): void {
  setUpSignIn(({ client, student }) => {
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
