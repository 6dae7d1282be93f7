cmake_minimum_required(VERSION 4.4)
project(tagbank VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(TAGBANK_PROGRAM "Build the program; without it, only the C++ client library" ON)
include(CMakeDependentOption)
cmake_dependent_option(BUILD_TESTING "Build the tests, and take warnings for errors" ON
  TAGBANK_PROGRAM OFF)

include(cmake/dependencies.cmake)
include(cmake/sanitizers.cmake)
include(cmake/targets.cmake)

add_subdirectory(proto)
add_subdirectory(clients/cpp)

if(TAGBANK_PROGRAM)
  include(cmake/precompiled.cmake)
  add_subdirectory(common)
  add_subdirectory(services/features)
  add_subdirectory(services/classifier)
  add_subdirectory(services/reasoner)
  add_subdirectory(services/gateway)
  add_subdirectory(services/training)
  add_subdirectory(clients/web)
  add_subdirectory(clients/cli)
endif()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/install.cmake)
