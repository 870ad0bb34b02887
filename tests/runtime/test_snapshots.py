import json

import pytest

from grader.core.protocol.environment import Environment
from grader.runtime import maker, store
from grader.runtime import sandbox as sandbox_module
from grader.runtime.image import prepare
from grader.runtime.sandbox import Sandbox
from tests.core.requests import run_request

# Uses deferred parts of SciPy, and libraries from outside the snapshot that depend on ones inside.
FAR_REACHING = """
import numpy as np, scipy.signal, scipy.stats
from sklearn import datasets, linear_model, manifold, metrics, model_selection, preprocessing, svm
X, y = datasets.load_iris(return_X_y=True)
search = model_selection.GridSearchCV(svm.SVC(), {"C": [1, 10]}, cv=3).fit(X, y)
print(search.best_score_, metrics.auc([0, 1], [0.5, 1]), scipy.stats.norm.cdf(1))
print(linear_model.LogisticRegression(max_iter=500).fit(X, y).coef_.sum())
print(preprocessing.SplineTransformer().fit_transform(X).sum(), np.linalg.svd(X)[1])
print(manifold.Isomap(n_neighbors=40).fit(X).dist_matrix_.sum(), scipy.signal.detrend(X).std())
print({"sets", "have", "one", "order"})
"""


def printed(sandbox, environment, code, seed=1):
    reply, output = sandbox.run(environment, run_request(code, seed=seed))
    assert reply["error"] is None
    return "".join(item["text"] for item in output if item["type"] == "stdout")


def test_every_kind_of_start_computes_the_same(sandbox, knn):
    with Sandbox(snapshots=False) as plain:
        expected = printed(plain, knn.environment, FAR_REACHING)
    assert expected.startswith("0.97")
    assert printed(sandbox, knn.environment, FAR_REACHING) == expected

    keep = "import sys; assert 'scipy.stats' not in sys.modules\nsys.stdout = open('out', 'w')\n"
    code = f"{keep}{FAR_REACHING}sys.stdout.close()\nraise Exception(open('out').read())"
    lean = prepare(knn.environment, "lean snapshot").manifest
    reply = json.loads(maker.make(lean, "handle", run_request(code)))
    assert reply["error"]["text"].strip() == expected.strip()


def test_a_package_outside_the_snapshot_can_be_imported(sandbox, knn):
    code = "pd = __import__('pandas')\nprint(pd.Series([1, 2]).rolling(2).sum().max())"
    assert printed(sandbox, knn.environment, code) == "3.0\n"


def test_random_numbers_do_not_repeat(sandbox, knn):
    code = """
import os, random, uuid, numpy as np
for value in random.random(), np.random.rand(), np.random.default_rng().random(): print(value)
print(os.urandom(8).hex(), uuid.uuid4())
"""
    first, second = (printed(sandbox, knn.environment, code, seed).split() for seed in (1, 2))
    assert len({*first, *second}) == 10


def test_the_clock_runs_after_a_restore(sandbox):
    code = "import time\nt = time.monotonic()\ntime.sleep(0.01)\nprint(time.monotonic() > t)"
    assert printed(sandbox, Environment(), code) == "True\n"


@pytest.mark.parametrize("damage", [{"firstSlot": 1}, {"header": "AAAAAAAA"}])
def test_a_failed_restore_gives_way_to_a_plain_start(monkeypatch, damage):
    def damaged(manifest):
        if snapshot := manifest["snapshot"]:
            state = json.loads(store.read(snapshot["state"])) | damage
            snapshot = {**snapshot, "state": store.put(store.as_json(state))}
        starts.append(bool(snapshot))
        return for_deno({**manifest, "snapshot": snapshot})

    starts, for_deno = [], sandbox_module.for_deno
    monkeypatch.setattr(sandbox_module, "for_deno", damaged)
    with Sandbox() as sandbox:
        assert printed(sandbox, Environment(), "print(6 * 7)") == "42\n"
    assert (starts[0], starts[-1]) == (True, False)


def test_only_labs_that_use_ported_get_it_and_they_share_the_snapshot(sandbox, knn):
    assert not knn.environment.ported
    plain, ported = Environment(), Environment(ported=True)
    assert prepare(plain).manifest["snapshot"] == prepare(ported).manifest["snapshot"]
    code = """
import importlib.util, otter, nose.tools
print(importlib.util.find_spec("grader.core.ported") is None)
"""
    assert [printed(sandbox, each, code) for each in (plain, ported)] == ["True\n", "False\n"]
