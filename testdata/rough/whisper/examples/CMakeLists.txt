find_package(Threads REQUIRED)

set(TARGET common)
add_library(${TARGET} STATIC common.cpp common-whisper.cpp)
target_compile_options(${TARGET} PRIVATE -w)
target_link_libraries(${TARGET} PRIVATE whisper ${CMAKE_DL_LIBS})

include_directories(${CMAKE_CURRENT_SOURCE_DIR})
set(TARGET whisper-cli)
add_executable(${TARGET} cli/cli.cpp)
target_link_libraries(${TARGET} PRIVATE common whisper ${CMAKE_THREAD_LIBS_INIT})
