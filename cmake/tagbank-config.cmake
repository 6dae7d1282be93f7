include(CMakeFindDependencyMacro)
find_dependency(Protobuf CONFIG)
find_dependency(gRPC CONFIG)
include(${CMAKE_CURRENT_LIST_DIR}/tagbank-targets.cmake)
