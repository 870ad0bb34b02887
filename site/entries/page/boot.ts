// The first script of a lab's page. It starts Python's download before the editor has arrived.
import { Interpreter } from "../../host/interpreter.ts";

const { manifest, worker } = document.getElementById("boot")!.dataset;
const interpreter = new Interpreter(
  new URL(manifest!, location.href),
  new URL(worker!, location.href),
);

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
  openLab(interpreter);
  document.removeEventListener("click", noteClick);
  for (const button of earlyClicks) button.click();
} catch (error) {
  document.getElementById("page-broken")!.hidden = false;
  throw error;
}
