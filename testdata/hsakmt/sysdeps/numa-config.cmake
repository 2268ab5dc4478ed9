if(NOT TARGET numa::numa)
  get_filename_component(sysdeps "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(numa::numa SHARED IMPORTED)
  set_target_properties(numa::numa PROPERTIES
    IMPORTED_LOCATION "${sysdeps}/lib/libnuma.so" INTERFACE_INCLUDE_DIRECTORIES "${sysdeps}/include")
endif()
