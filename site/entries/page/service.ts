// What a site gains when it is built with a hand-in service.
import { page } from "../../page/ui/page-data.ts";
import { el } from "../../page/ui/dom.ts";
import type { Extension, FrontExtension } from "../../page/service/load.ts";
import { failure } from "../../page/service/client.ts";
import { openDoor } from "../../page/service/sign-in.ts";
import { followWork } from "../../page/service/auto-sync.ts";
import { offerHandIn } from "../../page/service/hand-in.ts";
import { Sync } from "../../page/service/sync.ts";
import { WorkStore } from "../../page/storage/store.ts";
import { t } from "../../page/ui/text.ts";

export default function connect({ server, store, notebook, slot }: Extension): void {
  openDoor(server, slot, (session) => {
    const { content, leave } = followWork(session, store);
    const handIn = offerHandIn(session.client, session.outbox, store, notebook);
    return { content: [...handIn, ...content], leave };
  });
}

export function connectFront({ server, slot, onProgress }: FrontExtension): void {
  openDoor(server, slot, ({ client, student }) => {
    async function exchange(): Promise<boolean> {
      const syncs = page.labs.map((slug) => new Sync(client, student, new WorkStore(slug)));
      await Promise.all(syncs.map((sync) => sync.exchange(true).catch(failure)));
      onProgress();
      return !syncs.some((sync) => sync.isAhead);
    }
    exchange();
    return { content: [el("p", {}, t("service_follows"))], leave: exchange };
  });
}
