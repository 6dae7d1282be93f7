# Settings that all of our own code shares.
add_library(tagbank_settings INTERFACE)
target_include_directories(tagbank_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(tagbank_settings INTERFACE -Wall -Wextra $<$<BOOL:${BUILD_TESTING}>:-Werror>)
target_compile_definitions(tagbank_settings INTERFACE EIGEN_DONT_PARALLELIZE)
target_link_options(tagbank_settings INTERFACE LINKER:--as-needed)

# Most of a file's time goes to the libraries' headers, so a target's files are compiled, and linted,
# several at a time. The names in their unnamed namespaces must therefore differ.
option(CMAKE_UNITY_BUILD "Compile several files of a target as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
# GCC takes those files for headers, in which a class should not hold such a namespace's types.
target_compile_options(tagbank_settings INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

# tagbank_library(NAME SOURCES file... [DEPS target...])
function(tagbank_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;DEPS" ${ARGN})
  add_library(${name} STATIC ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC tagbank_settings ${arg_DEPS})
  tagbank_precompiled(${name} O2)
  foreach(source IN LISTS arg_SOURCES)
    # Highway compiles such a file once for each instruction set, by including it again.
    file(STRINGS ${source} repeats REGEX "hwy/foreach_target.h")
    if(repeats)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
        SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

# tagbank_test(NAME SOURCES file... DEPS target...): a GoogleTest program, built by `tests`.
function(tagbank_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;DEPS" ${ARGN})
  add_executable(${name} EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE test_support GTest::gmock_main ${arg_DEPS})
  # Tests spend their time in the libraries, and compile twice as fast this way.
  tagbank_precompiled(${name} O0)
  add_dependencies(tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# tagbank_embed(TARGET FUNCTION FILE): defines `std::string_view tagbank::FUNCTION()`, which
# returns the bytes of FILE.
function(tagbank_embed target function file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cc)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embed.cc.in ${source})
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file}
    SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
