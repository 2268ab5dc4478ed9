"""Prints the squares of three numbers, computed by ggml. The argument is the path of a tree's single library."""

import ctypes
import sys
from ctypes import POINTER, c_bool, c_float, c_int, c_int64, c_size_t, c_void_p

GGML_TYPE_F32 = 0
GGML_STATUS_SUCCESS = 0


class InitParams(ctypes.Structure):
    _fields_ = [("mem_size", c_size_t), ("mem_buffer", c_void_p), ("no_alloc", c_bool)]


def load(path: str) -> ctypes.CDLL:
    ggml = ctypes.CDLL(path)
    tensor = c_void_p
    for function, result, arguments in [
        (ggml.ggml_init, c_void_p, [InitParams]),
        (ggml.ggml_free, None, [c_void_p]),
        (ggml.ggml_new_tensor_1d, tensor, [c_void_p, c_int, c_int64]),
        (ggml.ggml_get_data_f32, POINTER(c_float), [tensor]),
        (ggml.ggml_mul, tensor, [c_void_p, tensor, tensor]),
        (ggml.ggml_new_graph, c_void_p, [c_void_p]),
        (ggml.ggml_build_forward_expand, None, [c_void_p, tensor]),
        (ggml.ggml_graph_compute_with_ctx, c_int, [c_void_p, c_void_p, c_int]),
    ]:
        function.restype = result
        function.argtypes = arguments
    return ggml


def square(ggml: ctypes.CDLL, values: list[float]) -> list[float]:
    # The context holds the input, the result and the graph.
    context = ggml.ggml_init(InitParams(mem_size=2 * ctypes.sizeof(c_float) * len(values) + (1 << 20)))
    try:
        x = ggml.ggml_new_tensor_1d(context, GGML_TYPE_F32, len(values))
        for index, value in enumerate(values):
            ggml.ggml_get_data_f32(x)[index] = value

        product = ggml.ggml_mul(context, x, x)
        graph = ggml.ggml_new_graph(context)
        ggml.ggml_build_forward_expand(graph, product)
        status = ggml.ggml_graph_compute_with_ctx(context, graph, 1)
        if status != GGML_STATUS_SUCCESS:
            raise RuntimeError(f"ggml could not compute the graph: status {status}")
        return ggml.ggml_get_data_f32(product)[: len(values)]
    finally:
        ggml.ggml_free(context)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: square.py LIBRARY")
    print(square(load(sys.argv[1]), [1, 2, 3]))
