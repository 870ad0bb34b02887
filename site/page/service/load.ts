// Only a site built with a hand-in server loads the service's code, `entries/page/service.ts`.
import type * as Service from "../../entries/page/service.ts";
import { page, siteUrl } from "../ui/page-data.ts";

export async function loadService(connect: (service: typeof Service) => void): Promise<void> {
  if (page.service) connect(await import(siteUrl(page.service.module)));
}
