# Included after each project() call of a wheel's build.
include_guard(GLOBAL)

# Links every binary for its place in the wheel at once. A builder's folder on a search path would leave its length
# in the binary, and for macOS its hash, even after a repair had taken it out.
function(kiln_link_for_the_wheel directory)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(SHARED_LIBRARY|MODULE_LIBRARY|EXECUTABLE)$")
      get_property(folders TARGET ${target} PROPERTY INSTALL_RPATH)
      list(FILTER folders EXCLUDE REGEX "^/")
      set_target_properties(${target} PROPERTIES INSTALL_RPATH "${folders}" BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH OFF)
    endif()
  endforeach()
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    kiln_link_for_the_wheel("${child}")
  endforeach()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_HOME_DIRECTORY}" CALL kiln_link_for_the_wheel "${CMAKE_HOME_DIRECTORY}")
