set(TARGET server-context)
add_library(${TARGET} STATIC server-context.cpp)
target_include_directories(${TARGET} PUBLIC .)
target_link_libraries(${TARGET} PUBLIC llama-common mtmd)

set(TARGET llama-server-impl)
add_library(${TARGET} server.cpp)
target_link_libraries(${TARGET} PUBLIC server-context llama-ui cpp-httplib ${CMAKE_THREAD_LIBS_INIT})

set(TARGET llama-server)
add_executable(${TARGET} main.cpp)
target_link_libraries(${TARGET} PRIVATE llama-server-impl)
