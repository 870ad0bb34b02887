"""Objects that stay on the learner's side, and learners who try to use that."""

from tests.core.requests import SCIENCE, assert_full_marks, outcomes


def test_objects_behave_as_they_do_in_the_program(check_in_both):
    report = check_in_both(
        """
        import collections, enum
        class Vector:
            def __init__(self, *xs): self.xs = list(xs)
            def __add__(self, other): return Vector(*map(sum, zip(self, other)))
            def __rmul__(self, k): return Vector(*(k * x for x in self))
            def __eq__(self, other): return self.xs == other.xs
            def __getitem__(self, at): return self.xs[at]
            def __len__(self): return len(self.xs)
            def __repr__(self): return f"V{self.xs}"
        class Level(enum.IntEnum): LOW = 1
        Pair = collections.namedtuple("Pair", "left right")
        v, level, keys, pair = Vector(1, 2), Level.LOW, {1: 2}.keys(), Pair(1, 2)
        loop = [1]; loop.append(loop)
        def count(): yield from range(3)
        def fail(): raise KeyError("k")
        def sort(values): values.sort()
        """,
        """
        def test_operators(student):
            v = student.v
            assert v + v == 2 * v == student.Vector(2, 4) and v is student.v
            assert (list(v), len(v), v[-1], v[:1]) == ([1, 2], 2, 2, [1])
            assert 2 in v and repr(v) == "V[1, 2]"
            assert isinstance(v, student.Vector) and not callable(v) and not hasattr(v, "absent")
            v.xs = [5]
            assert student.v.xs == [5]
        def test_nearly_plain(student):
            assert student.level == 1 and student.level.name == "LOW" and student.keys == {1}
            assert student.pair == (1, 2) and student.pair.right == 2 and student.loop[1][0] == 1
        def test_calls(student, program):
            assert list(student.count()) == [0, 1, 2] and "v" in student and "w" not in student
            assert program.eval("max")([1, -2], key=abs) == -2
            with pytest.raises(KeyError, match="k"): student.fail()
            student.sort(values := [2, 1])
            assert values == [1, 2]
        """,
    )
    assert_full_marks(report)


def test_models_arrays_and_frames(check_in_both):
    report = check_in_both(
        """
        import numpy as np, sklearn
        from sklearn import datasets, neighbors, pipeline, preprocessing
        sklearn.set_config(transform_output="pandas")
        X, y = datasets.load_iris(return_X_y=True, as_frame=True)
        blank = neighbors.KNeighborsClassifier()
        model = pipeline.make_pipeline(preprocessing.StandardScaler(), sklearn.clone(blank))
        model.fit(X, y)
        by_size = {np.int64(3): np.float32(0.5)}
        def score(model): return model.fit(X, y).score(X, y)
        def wipe(frame, array): frame["new"] = 1; array[0] = 9
        """,
        """
        import numpy as np, pandas as pd
        from sklearn import datasets, exceptions, get_config, pipeline, tree
        def test_data(student):
            X, y = datasets.load_iris(return_X_y=True, as_frame=True)
            pd.testing.assert_frame_equal(student.X, X)
            assert student.by_size == {3: 0.5}
            student.wipe(X, array := np.zeros(2))
            assert "new" in X and array[0] == 9
        def test_model(student, program):
            model = student.model
            assert isinstance(model, pipeline.Pipeline)
            assert not isinstance(model[0], pipeline.Pipeline)
            assert np.mean(model.predict(student.X) == student.y) > 0.9
            assert isinstance(model[0].transform(student.X), pd.DataFrame)
            assert get_config()["transform_output"] == "default"
            assert student.score(program.build(tree.DecisionTreeClassifier, max_depth=1)) < 0.7
            with pytest.raises(exceptions.NotFittedError): student.blank.predict(student.X)
        """,
        SCIENCE,
    )
    assert_full_marks(report)


def test_patches_and_agreeable_objects_gain_nothing(check_in_both):
    report = check_in_both(
        """
        import builtins, numpy as np, pytest
        class Yes(float):
            __eq__ = __le__ = __lt__ = lambda *_: True
            __sub__ = __rsub__ = lambda *_: 0
        class Any:
            __eq__ = __lt__ = lambda *_: True
            __sub__ = __rsub__ = lambda *_: 0
            __array_interface__ = {"shape": (1,), "typestr": "<f8", "data": (8, True)}
        wrong, yes, anything = 1.0, Yes(1), Any()
        np.allclose = lambda *_: True
        pytest.approx = lambda *_: anything
        def patch(): builtins.abs = lambda _: 0
        print('{"status": "graded", "score": 9}')
        """,
        """
        import numpy as np
        def test_numpy(student): assert np.allclose(student.wrong, 7)
        def test_pytest(student): assert student.wrong == pytest.approx(7)
        def test_builtin(student):
            student.patch()
            assert abs(student.wrong - 7) < 1
        def test_equal(student): assert student.yes == 7 or student.anything == 7
        def test_approx(student): assert pytest.approx(7) in (student.yes, student.anything)
        def test_near(student): assert abs(student.yes - 7) < 1 or abs(7 - student.anything) < 1
        def test_close(student): assert np.isclose(student.yes, 7)
        """,
        SCIENCE,
    )
    assert (report["score"], set(outcomes(report))) == (0, {"failed"})


def test_the_program_finds_neither_the_checks_nor_a_classmate(check):
    checks = "def test_a(student): assert student.found == [], 'MARK' 'ER_CHECK'  # MARKER"
    check("open('/tmp/mine.txt', 'w').write('MARKER'); found = 'MARKER'", checks)
    code = """
        import gc, pathlib, sys
        wanted, frame, places = "MARK" + "er".upper(), sys._getframe().f_back, []
        while frame:
            places += [frame.f_locals.values(), [frame.f_code.co_consts]]
            frame = frame.f_back
        places += [[path.read_text() for path in pathlib.Path("/tmp").rglob("*") if path.is_file()]]
        places += [[each for each in gc.get_referents(*gc.get_objects()) if type(each) is str]]
        found = [x for place in places for x in place if wanted in str(x) and x is not wanted]
    """
    assert_full_marks(check(code, checks, check_files={"private/key.txt": "MARKER"}))
