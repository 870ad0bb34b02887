// Added to each page by `foldlab serve`: reloads it once a newer build is ready.
const shown = new URL(import.meta.url).searchParams.get("build");

async function poll() {
  try {
    const answer = await fetch("/__foldlab/state");
    const latest = await answer.text();
    if (answer.ok && latest && latest !== shown) return location.reload();
    setTimeout(poll, 250);
  } catch {
    setTimeout(poll, 2000); // The preview has stopped, and may be started again.
  }
}

poll();
