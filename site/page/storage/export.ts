// All of a course's work in one file, for a backup or another device.
import { onClick } from "../ui/dom.ts";
import { download, pickText, UnusableFile } from "../ui/files.ts";
import { notify } from "../ui/notices.ts";
import { page } from "../ui/page-data.ts";
import { rich, t } from "../ui/text.ts";
import { asObject, parseJson } from "./json.ts";
import type { WorkStore } from "./store.ts";
import { readVersions } from "./versions.ts";
import { FORMAT, readWork } from "./work.ts";

const KIND = "foldlab work";

export function setUpExport(storeOf: (slug: string) => WorkStore, onImport = () => {}): void {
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
      const file = asObject(parseJson(text));
      if (file.kind !== KIND) throw new UnusableFile(rich("import_foreign", { name }));
      if (file.format !== FORMAT) throw new UnusableFile(rich("import_newer", { name }));
      const labs = asObject(file.labs);
      const stores = page.labs.filter((slug) => Object.hasOwn(labs, slug)).map(storeOf);
      if (!stores.length) throw new UnusableFile(rich("import_no_labs", { name }));
      for (const store of stores) {
        const { work, versions } = asObject(labs[store.slug]);
        store.importWork(readWork(work), readVersions(versions));
      }
      onImport();
      const problem = stores.some((store) => store.storageFailed);
      notify({ topic: "file", text: problem ? t("storage_failed") : t("import_done"), problem });
    }));
}
