"""From an estimator's parameters to the text of a run's config."""

import json
import os
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

RandomState = int | np.random.RandomState | np.random.Generator | None
Settings = dict[str, Any]


def default_threads() -> int | None:
    """joblib sets OMP_NUM_THREADS in its workers, so that they do not each take every core."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return (int(limit) or None) if limit.isdecimal() else None


def settings_of(config: Mapping[str, Any] | None, max_time: float | None, random_state: RandomState) -> Settings:
    """The keys of `data` and `stop` come out dotted, however they were given."""
    if not isinstance(config, Mapping | None):
        raise TypeError(f"config must be a dict such as {{'limits.size': 20}}, and not {type(config).__name__}.")
    settings: Settings = {}
    for key, value in (config or {}).items():
        is_section = key in ("data", "stop") and isinstance(value, Mapping)
        members = {f"{key}.{inner}": value[inner] for inner in value} if is_section else {key: value}
        for name, member in members.items():
            if name in settings:
                raise ValueError(f'config: "{name}" is given twice. Keep one.')
            settings[name] = member
    if max_time is not None:
        settings["stop.seconds"] = max_time
    if random_state is not None or settings.get("seed") is None:
        settings["seed"] = seed_of(random_state)
    if settings.get("threads", "auto") == "auto":
        settings["threads"] = default_threads() or "auto"
    return settings


def seed_of(random_state: RandomState) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31))


def config_text(settings: Settings) -> str:
    def plain(value: object) -> object:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, Mapping):
            return dict(value)
        if hasattr(value, "tolist"):
            return value.tolist()
        raise TypeError(f"config holds {value!r}. Use numbers, strings, lists and dicts.")

    for key, value in settings.items():
        if isinstance(value, float | np.floating) and not np.isfinite(value):
            raise ValueError(f'config: "{key}" is {value}, which is not finite.')
    settings = {
        key: open_ends(value) if str(key).startswith("constraints") else value for key, value in settings.items()
    }
    return json.dumps(settings, default=plain)


def open_ends(value: object) -> object:
    """JSON has no infinity, so the open end of a range is null."""
    if isinstance(value, Mapping):
        return {key: open_ends(member) for key, member in value.items()}
    if not isinstance(value, list | tuple | np.ndarray) or len(value) != 2:
        return value
    ends = [None if end == infinity else end for end, infinity in zip(value, (-np.inf, np.inf), strict=True)]
    if any(isinstance(end, float | np.floating) and not np.isfinite(end) for end in ends):
        raise ValueError(f'config: "constraints" holds {value}, which is no range such as (0, None).')
    return ends


def whole(name: str, value: object) -> int:
    if not isinstance(value, Real) or not float(value).is_integer() or not 0 <= float(value) < 2**31:
        raise ValueError(f"{name} is {value!r}, and must be a whole number that is not negative.")
    return int(float(value))
