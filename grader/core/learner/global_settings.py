"""The global state that programs commonly change, and how to read and write each piece."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Setting:
    module: str
    read: Callable[[Any], Any]
    write: Callable[[Any, Any], object]


def _write_filters(warnings: Any, filters: list[Any]) -> None:
    warnings.resetwarnings()  # Also forgets which warnings were already shown.
    warnings.filters[:] = filters


def _write_sys(sys: Any, state: tuple[Any, ...]) -> None:
    sys.path[:], limit, digits, tracer, profiler = state
    sys.setrecursionlimit(limit)
    sys.set_int_max_str_digits(digits)
    if sys.gettrace() is not tracer:
        sys.settrace(tracer)
    if sys.getprofile() is not profiler:
        sys.setprofile(profiler)


def _read_sys(sys: Any) -> tuple[Any, ...]:
    limits = sys.getrecursionlimit(), sys.get_int_max_str_digits()
    return sys.path[:], *limits, sys.gettrace(), sys.getprofile()


def _write_environ(os: Any, data: dict[Any, Any]) -> None:
    if os.environ._data != data:
        os.environ.clear()
        os.environ.update({os.fsdecode(key): os.fsdecode(value) for key, value in data.items()})


def _write_logging(logging: Any, state: tuple[Any, ...]) -> None:
    logging.root.handlers[:], level, disabled = state
    if (level, disabled) != (logging.root.level, logging.root.manager.disable):
        logging.root.setLevel(level)
        logging.disable(disabled)


def _write_numpy(numpy: Any, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
    if (numpy.geterr(), numpy.get_printoptions()) != state:
        numpy.seterr(**state[0])
        numpy.set_printoptions(**state[1])


def _copied(options: dict[str, Any]) -> dict[str, Any]:
    return {key: _copied(each) if type(each) is dict else each for key, each in options.items()}


def _write_pandas(pandas: Any, options: dict[str, Any]) -> None:
    if pandas._config.config._global_config != options:
        pandas._config.config._global_config.update(_copied(options))


SETTINGS = (
    Setting("sys", _read_sys, _write_sys),
    Setting("os", lambda os: os.environ._data.copy(), _write_environ),
    Setting("warnings", lambda warnings: warnings.filters[:], _write_filters),
    Setting("random", lambda random: random.getstate(), lambda random, to: random.setstate(to)),
    Setting(
        "decimal",
        lambda decimal: decimal.getcontext().copy(),
        lambda decimal, to: decimal.setcontext(to.copy()),
    ),
    Setting(
        "logging",
        lambda log: (log.root.handlers[:], log.root.level, log.root.manager.disable),
        _write_logging,
    ),
    Setting("numpy", lambda numpy: (numpy.geterr(), numpy.get_printoptions()), _write_numpy),
    Setting(
        "numpy.random",
        lambda random: random.get_state(),
        lambda random, to: random.set_state(to),
    ),
    Setting("pandas", lambda pandas: _copied(pandas._config.config._global_config), _write_pandas),
    Setting(
        "sklearn",
        lambda sklearn: sklearn.get_config(),
        lambda sklearn, to: sklearn.set_config(**to),
    ),
    Setting(
        "matplotlib",
        lambda matplotlib: dict(dict.items(matplotlib.rcParams)),
        lambda matplotlib, to: dict.update(matplotlib.rcParams, to),
    ),
)
