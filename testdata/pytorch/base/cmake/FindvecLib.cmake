# As upstream's, this relies on CMAKE_OSX_SYSROOT, which CMake 4 no longer fills in.
set(accelerate "${CMAKE_OSX_SYSROOT}/System/Library/Frameworks/Accelerate.framework/Versions/Current")
find_path(vecLib_INCLUDE_DIR vecLib.h REQUIRED NO_DEFAULT_PATH
  PATHS "${accelerate}/Frameworks/vecLib.framework/Versions/Current/Headers")
