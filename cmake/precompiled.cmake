# The libraries' headers that most files read take seconds to parse, so they are parsed once for each
# level of optimisation. scripts/lint.sh does the same for clang-tidy.

# A precompiled header serves only files with the same flags.
add_library(precompiled_flags INTERFACE)
target_link_libraries(precompiled_flags INTERFACE tagbank_settings $<COMPILE_ONLY:Eigen3::Eigen>
  $<COMPILE_ONLY:OpenMP::OpenMP_CXX> $<COMPILE_ONLY:protobuf::libprotobuf>)
target_compile_options(precompiled_flags INTERFACE -pthread)

file(CONFIGURE OUTPUT nothing.cc CONTENT "")
foreach(level O0 O2)
  add_library(precompiled_${level} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/nothing.cc)
  set_target_properties(precompiled_${level} PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(precompiled_${level} PRIVATE precompiled_flags)
  target_precompile_headers(precompiled_${level} PRIVATE
    <algorithm> <filesystem> <functional> <map> <random> <set> <thread> <Eigen/Core>
    <absl/container/flat_hash_map.h> <absl/log/check.h> <absl/status/statusor.h>
    <absl/strings/str_format.h> <absl/strings/str_join.h> <absl/strings/str_split.h>
    <absl/synchronization/mutex.h> <google/protobuf/generated_message_reflection.h>
    <google/protobuf/map_field.h> <google/protobuf/message.h>)
endforeach()
target_compile_options(precompiled_O0 PRIVATE -O0)

# tagbank_precompiled(TARGET O0|O2): O2 stands for the build's own level, and O0 turns it off.
function(tagbank_precompiled target level)
  target_link_libraries(${target} PRIVATE precompiled_flags)
  set_target_properties(${target} PROPERTIES PRECOMPILE_HEADERS_REUSE_FROM precompiled_${level})
  if(level STREQUAL O0)
    target_compile_options(${target} PRIVATE -O0)
  endif()
endfunction()
