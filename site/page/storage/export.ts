// All of a course's work in one file, for a backup or another device.
import { page } from "../ui/page-data.ts";
import { download, pickText, Refusal } from "../ui/files.ts";
import { onClick } from "../ui/dom.ts";
import { notify } from "../ui/notices.ts";
import type { WorkStore } from "./store.ts";
import { rich, t } from "../ui/text.ts";
import { fields, FORMAT, parseJson, readVersions, readWork } from "./work.ts";

const KIND = "foldlab work";

export function offerTransfer(storeOf: (slug: string) => WorkStore, onImport = () => {}): void {
  onClick("export", () => {
    const stores = page.labs.map(storeOf).filter(({ work }) => work.savedAt);
    const labs = Object.fromEntries(
      stores.map(({ slug, work, versions }) => [slug, { work, versions }]),
    );
    const file = { kind: KIND, format: FORMAT, course: page.course, labs };
    download(`${page.course}-work.json`, JSON.stringify(file, null, 1));
  });

  onClick("import", () =>
    pickText((name, text) => {
      const file = fields(parseJson(text));
      if (file.kind !== KIND) throw new Refusal(rich("import_foreign", { name }));
      if (file.format !== FORMAT) throw new Refusal(rich("import_newer", { name }));
      const labs = fields(file.labs);
      const stores = page.labs.filter((slug) => Object.hasOwn(labs, slug)).map(storeOf);
      if (!stores.length) throw new Refusal(rich("import_no_labs", { name }));
      for (const store of stores) {
        const { work, versions } = fields(labs[store.slug]);
        store.adopt(readWork(work), readVersions(versions));
      }
      onImport();
      const problem = stores.some((store) => store.failing);
      notify({ topic: "file", text: problem ? t("storage_failed") : t("import_done"), problem });
    }));
}
