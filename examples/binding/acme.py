"""A binding of the libraries in the wheel acme-libs."""

import ctypes

import acme_libs

ABI_VERSION: int = 7

_ggml: ctypes.CDLL = acme_libs.load("ggml")
_ggml.ggml_backend_reg_count.restype = ctypes.c_size_t
if _ggml.acme_abi_version() != ABI_VERSION:
    raise ImportError("acme-libs is from another release: install both packages again")


def backend_count() -> int:
    """Returns how many backends ggml has."""
    return _ggml.ggml_backend_reg_count()


if __name__ == "__main__":
    print(f"ABI {ABI_VERSION}, {backend_count()} backends")
