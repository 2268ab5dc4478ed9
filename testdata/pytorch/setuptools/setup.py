"""As upstream's: CMake installs into the source, and setuptools compiles only torch._C, as the builder's system suggests."""

import os
import platform
import subprocess
import sys

from setuptools import Extension, setup
from tools.metadata.version import dynamic_metadata

forwarded = [f"-D{name}={value}" for name, value in os.environ.items() if name.startswith(("BUILD_", "USE_", "CMAKE_", "INSTALL_TEST"))]
own = [f"-DPython_EXECUTABLE={sys.executable}", f"-DCMAKE_INSTALL_PREFIX={os.path.abspath('torch')}", "-DCMAKE_BUILD_TYPE=Release"]
subprocess.check_call(["cmake", "-GNinja", "-S", ".", "-B", "build", *forwarded, *own])
subprocess.check_call(["cmake", "--build", "build", "--target", "install", "-j", os.environ["MAX_JOBS"]])

origin = "@loader_path" if platform.system() == "Darwin" else "$ORIGIN"
setup(
    name=os.getenv("TORCH_PACKAGE_NAME", "torch"),
    version=dynamic_metadata(),
    packages=["torch", "torch.utils"],
    package_data={"torch": ["bin/*", "lib/*.so", "lib/*.dylib", "include/*.h", "include/*/*.h", "share/cmake/*/*.cmake"]},
    ext_modules=[
        Extension("torch._C", ["torch/csrc/stub.c"], libraries=["torch_python"], library_dirs=["torch/lib"], extra_link_args=[f"-Wl,-rpath,{origin}/lib"])
    ],
)
