"""The standard's inspection API."""

from xp_kokkos._core import Device, DType, default_device, default_precision, isdtype


class __array_namespace_info__:
    """What this namespace can do. Every device has the same dtypes."""

    def capabilities(self) -> dict[str, bool | int]:
        """The standard's optional features, and the highest rank."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 8}

    def default_device(self) -> Device:
        """The device that arrays are made on unless one is named."""
        return default_device()

    def devices(self) -> tuple[Device, ...]:
        """The CPU, and the GPU if Kokkos has one."""
        return tuple(dict.fromkeys([Device("cpu"), default_device()]))

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, DType]:
        """The dtypes that calls pick where none is named."""
        bits = default_precision()
        return {
            "real floating": DType[f"float{bits}"],
            "complex floating": DType[f"complex{2 * bits}"],
            "integral": DType[f"int{bits}"],
            "indexing": DType.int64,
        }

    def dtypes(
        self, *, device: Device | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The dtypes of a kind, or all of them, by name."""
        return {dtype.name: dtype for dtype in DType if kind is None or isdtype(dtype, kind)}
