add_executable(rocshmem_info rocshmem_info.cpp)
target_link_libraries(rocshmem_info PRIVATE roc::rocshmem)
