include("${CMAKE_CURRENT_LIST_DIR}/hsakmtTargets.cmake")
