"""Deno's permissions alone, as if a program had got past the worker's own defences."""

import json
import socket
import subprocess
from contextlib import closing

from deno import find_deno_bin

from grader.core.protocol.environment import Environment
from grader.runtime import store
from grader.runtime.image import prepare
from grader.runtime.manifest import for_deno
from grader.runtime.process import DenoProcess

PROBES = """
const probes = {
  read: () => Deno.readTextFile(target.file),
  readCache: () => Deno.readFile(target.blob),
  write: () => Deno.writeTextFile(target.file + ".written", "x"),
  connect: async () => (await Deno.connect({hostname: "127.0.0.1", port: target.port})).close(),
  start: () => new Deno.Command(target.program, {args: ["--version"]}).output(),
  environment: () => Deno.env.get("FOLDLAB_SANDBOX_TOKEN"),
  importFile: () => import("file://" + target.file, {with: {type: "json"}}),
  evaluate: () => eval("1"),
};
async function successes() {
  const found = [];
  for (const [name, probe] of Object.entries(probes)) {
    try { await probe(); found.push(name); } catch {}
  }
  return JSON.stringify(found);
}
"""

AS_WORKER = """
self.onmessage = async ({data}) => {
  if (data.type === "boot") return postMessage({type: "ready", heap: []});
  console.log(JSON.stringify({reply: ["forged"]}));
  postMessage({type: "reply", payload: new TextEncoder().encode(await successes())});
};
"""


def test_an_isolate_has_no_rights(tmp_path):
    manifest = prepare(Environment(), "plain").manifest
    (tmp_path / "notes.json").write_text("{}")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        target = {
            "file": str(tmp_path / "notes.json"),
            "blob": str(store.blob_folder() / manifest["index"]),
            "port": listener.getsockname()[1],
            "program": find_deno_bin(),
        }
        probes = f"const target = {json.dumps(target)};{PROBES}"
        script = store.put((probes + AS_WORKER).encode(), suffix=".js")
        job = {"learnerImage": for_deno({**manifest, "script": script}), "request": {"kind": "run"}}
        with closing(DenoProcess()) as process:
            assert process.perform(job, step_seconds=60)["reply"] == []
        assert not (tmp_path / "notes.json.written").exists()

        (tmp_path / "control.js").write_text(f"{probes}console.log(await successes());")
        control = [find_deno_bin(), "run", "--allow-all", tmp_path / "control.js"]
        assert len(json.loads(subprocess.check_output(control))) == 8
