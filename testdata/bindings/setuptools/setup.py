"""One module in Cython and one in C++, which find the tree through pkg-config."""

import shlex
import subprocess

import pybind11
from Cython.Build import cythonize
from setuptools import Extension, setup

libs = shlex.split(subprocess.check_output(["pkg-config", "--libs", "ggml"], text=True))
setup(
    ext_modules=cythonize([Extension("squares.by_cython", ["src/squares/by_cython.pyx"], extra_link_args=libs)])
    + [Extension("squares.by_cpp", ["by_cpp.cpp"], include_dirs=[pybind11.get_include()], extra_link_args=libs)],
)
