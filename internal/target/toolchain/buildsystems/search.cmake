# The libraries beside the builder's programs, and beside CMake itself, are for another system.
string(REPLACE ":" ";" kiln_builder "$ENV{PATH}")
list(TRANSFORM kiln_builder REPLACE "/+s?bin/*$" "")
string(REPLACE ":" ";" kiln_chosen "$ENV{CMAKE_PREFIX_PATH}")
list(REMOVE_ITEM kiln_builder "" ${kiln_chosen} ${CMAKE_PREFIX_PATH} ${CMAKE_SYSTEM_PREFIX_PATH})
list(APPEND CMAKE_SYSTEM_IGNORE_PREFIX_PATH / /usr /usr/local ${kiln_builder})
unset(kiln_builder)
unset(kiln_chosen)
