"""A fit's stored draws, and their NetCDF form, which `arviz.from_netcdf` opens."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from loboo_stan.errors import UntrustedResultError

_DIMENSIONS = {"beta": "covariate", "theta": "basket"}
_GROUPS = {
    "posterior": ("mu", "beta", "tau", "coordinate", "theta", "theta_new"),
    "sample_stats": ("lp", "diverging", "tree_depth"),
}


@dataclass(frozen=True)
class Draws:
    arrays: dict[str, NDArray[Any]]
    """Each runs over chains, then draws."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.arrays["lp"].shape

    def flat(self, name: str) -> NDArray[Any]:
        """With the chains laid end to end."""
        array = self.arrays[name]
        return array.reshape(array.shape[0] * array.shape[1], *array.shape[2:])

    def to_netcdf(self, labels: Mapping[str, Sequence[str]]) -> bytes:
        import h5netcdf  # xarray would take three times as long to write the same file

        buffer = io.BytesIO()
        with h5netcdf.File(buffer, "w") as file:
            for title, names in _GROUPS.items():
                group = file.create_group(title)
                for dimension, length in zip(("chain", "draw"), self.shape, strict=True):
                    group.dimensions[dimension] = length
                    group.create_variable(dimension, (dimension,), data=np.arange(length))
                for name in (name for name in names if name in self.arrays):
                    self._write(group, name, labels)
        return buffer.getvalue()

    def _write(self, group: Any, name: str, labels: Mapping[str, Sequence[str]]) -> None:
        import h5py

        array, dimensions = self.arrays[name], ["chain", "draw"]
        if extra := _DIMENSIONS.get(name):
            dimensions.append(extra)
            group.dimensions[extra] = array.shape[2]
            text = np.array(labels[extra], dtype=object)
            group.create_variable(extra, (extra,), h5py.string_dtype(), data=text)
        stored = array.astype(np.int8) if array.dtype == bool else array
        variable = group.create_variable(name, tuple(dimensions), data=stored)
        if array.dtype == bool:
            variable.attrs["dtype"] = "bool"

    @classmethod
    def from_netcdf(cls, content: bytes, path: str) -> "Draws":
        """The file is untrusted: only numbers stored in it are read, and no link is followed."""
        import h5py

        def child(parent: Any, name: str) -> Any:
            if not isinstance(parent.get(name, getlink=True), h5py.HardLink):
                raise ValueError(f"{name} is missing or a link")
            return parent[name]

        arrays = {}
        try:
            with h5py.File(io.BytesIO(content), "r") as file:
                for title, names in _GROUPS.items():
                    group = child(file, title)
                    for name in set(names) & set(group):
                        data = child(group, name)
                        plain = data.dtype.kind in "fi" and data.chunks is None
                        if (
                            not plain
                            or data.external
                            or data.is_virtual
                            or data.size > len(content)
                        ):
                            raise ValueError(f"{name} is not an array of numbers held in the file")
                        arrays[name] = data[()]
        except (OSError, ValueError, KeyError, AttributeError, RuntimeError) as error:
            raise UntrustedResultError(f"{path}: the draws cannot be read: {error}") from error
        return cls(arrays)
