import ctypes

from . import _kiln_libs


def report():
    ggml = _kiln_libs.load("ggml")
    ggml.ggml_backend_reg_count.restype = ctypes.c_size_t
    print(ggml.ggml_backend_reg_count(), "backends")
