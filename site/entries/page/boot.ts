// The first script of a lab's page. It starts Python's download before the editor has arrived.
import { Interpreter } from "../../host/interpreter.ts";
import type { Boot } from "../../page/python/boot.ts";

const { manifest, worker } = document.getElementById("boot")!.dataset;
const boot: Boot = {
  state: { phase: "loading", loaded: 0, total: 0 },
  onState() {},
  interpreter: new Interpreter({
    manifest: new URL(manifest!, location.href),
    worker: new URL(worker!, location.href),
    onState(state) {
      boot.state = state;
      boot.onState();
    },
  }),
};

const earlyClicks: HTMLElement[] = [];
function noteClick(event: MouseEvent): void {
  const button = (event.target as Element).closest<HTMLElement>("[data-queued]");
  if (button) earlyClicks.push(button);
}
document.addEventListener("click", noteClick);

if (document.readyState === "loading") {
  await new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
}
try {
  const { openLab } = await import("../../page/lab.ts");
  openLab(boot);
  document.removeEventListener("click", noteClick);
  for (const button of earlyClicks) button.click();
} catch (error) {
  document.getElementById("page-broken")!.hidden = false;
  throw error;
}
