tagbank_library(plain_gist SOURCES plain_gist.cc DEPS image)
set_target_properties(plain_gist PROPERTIES EXCLUDE_FROM_ALL ON)

add_executable(gist_bench EXCLUDE_FROM_ALL gist_bench.cc)
target_link_libraries(gist_bench PRIVATE global_features plain_gist)

tagbank_test(global_features_test SOURCES global_test.cc DEPS global_features model plain_gist)
# The prefilter's products are oneDNN's, which picks its instructions once for a process.
foreach(isa AVX2 SSE41)
  add_test(NAME gist_${isa}_test COMMAND global_features_test --gtest_filter=*Budget*)
  set_tests_properties(gist_${isa}_test PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=${isa})
endforeach()
