"""draws.nc: a fit's draws in ArviZ's groups."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from loboo_stan.errors import UntrustedResultError


@dataclass(frozen=True)
class Variable:
    group: str
    name: str
    dimension: str | None = None
    """Besides chain and draw, which observed data lack. Any others are named as ArviZ would."""


def to_netcdf(
    arrays: Mapping[Variable, NDArray[Any]], labels: Mapping[str, Sequence[str]]
) -> bytes:
    """NetCDF-4 is HDF5 with dimension scales. h5netcdf would take four times as long to write it,
    and xarray twelve."""
    import h5py

    buffer, groups, scales = io.BytesIO(), {}, {}
    with h5py.File(buffer, "w", track_order=True) as file:
        for variable, array in arrays.items():
            if variable.group not in groups:
                groups[variable.group] = file.create_group(variable.group, track_order=True)
            group = groups[variable.group]
            own = [f"{variable.name}_dim_{k}" for k in range(array.ndim - 2)]
            dimensions = ("chain", "draw", *([variable.dimension] if variable.dimension else own))
            dimensions = dimensions if array.ndim > 1 else (variable.dimension or "",)
            stored = array.astype(np.int8) if array.dtype == bool else array
            written = group.create_dataset(variable.name, data=stored)
            if array.dtype == bool:
                written.attrs["dtype"] = "bool"
            for axis, (name, length) in enumerate(zip(dimensions, array.shape, strict=True)):
                if (key := (variable.group, name)) not in scales:
                    text = np.array(labels.get(name, ()), dtype=h5py.string_dtype())
                    values = text if name in labels else np.arange(length)
                    scales[key] = group.create_dataset(name, data=values)
                    scales[key].make_scale(name)
                written.dims[axis].attach_scale(scales[key])
    return buffer.getvalue()


def from_netcdf(
    content: bytes, path: str, variables: Sequence[Variable], whole_groups: Sequence[str] = ()
) -> dict[Variable, NDArray[Any]]:
    """The `variables`, and all draws in any of the `whole_groups` that the file has.

    The file is untrusted: only numbers stored in it are read, and no link is followed.
    """
    import h5py

    def child(parent: Any, name: str) -> Any:
        if not isinstance(parent.get(name, getlink=True), h5py.HardLink):
            raise ValueError(f"{name} is missing or a link")
        return parent[name]

    def numbers(file: Any, variable: Variable) -> NDArray[Any]:
        data = child(child(file, variable.group), variable.name)
        plain = data.dtype.kind in "fi" and data.chunks is None
        if not plain or data.external or data.is_virtual or data.size > len(content):
            raise ValueError(f"{variable.name} is not an array of numbers held in the file")
        return data[()]

    try:
        with h5py.File(io.BytesIO(content), "r") as file:
            groups = {name: child(file, name) for name in whole_groups if name in file}
            found = (
                Variable(name, each)
                for name, group in groups.items()
                for each in group
                if child(group, each).ndim > 1
            )
            return {variable: numbers(file, variable) for variable in (*variables, *found)}
    except (OSError, ValueError, KeyError, AttributeError, RuntimeError) as error:
        raise UntrustedResultError(f"{path}: the draws cannot be read: {error}") from error
