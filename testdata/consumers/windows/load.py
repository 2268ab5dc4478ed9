"""Loads every library of the installed wheel, and then ggml's backends."""

import ctypes

import engines

libraries = {name: engines.load(name) for name in engines.LIBRARIES}
ggml, base = libraries["ggml"], libraries["ggml-base"]
ggml.ggml_backend_load_all()
ggml.ggml_backend_reg_get.argtypes, ggml.ggml_backend_reg_get.restype = [ctypes.c_size_t], ctypes.c_void_p
base.ggml_backend_reg_name.argtypes, base.ggml_backend_reg_name.restype = [ctypes.c_void_p], ctypes.c_char_p
print("back end", base.ggml_backend_reg_name(ggml.ggml_backend_reg_get(0)).decode())
