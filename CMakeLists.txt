cmake_minimum_required(VERSION 3.28)
project(tagbank VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(TAGBANK_PROGRAM "Build the program; without it, only the C++ client library" ON)
option(BUILD_TESTING "Build the program's tests, and take warnings for errors" ON)

include(cmake/dependencies.cmake)
include(cmake/sanitizers.cmake)
include(cmake/targets.cmake)

add_subdirectory(proto)
add_subdirectory(clients/cpp)

if(TAGBANK_PROGRAM)
  add_subdirectory(common)
  target_link_libraries(ports PUBLIC tagbank_client) # For common/serving/transport.cc.
  add_subdirectory(services/features)
  add_subdirectory(services/classifier)
  add_subdirectory(services/reasoner)
  add_subdirectory(services/gateway)
  add_subdirectory(services/training)
  add_subdirectory(clients/web)
  add_subdirectory(clients/cli)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()

include(cmake/install.cmake)
