tagbank_test(backbone_test SOURCES backbone_test.cc DEPS backbone)
# As on CPUs without bfloat16, and on those without VNNI too.
foreach(isa AVX2_VNNI AVX2)
  add_test(NAME backbone_${isa}_test COMMAND backbone_test --gtest_filter=*Layer*)
  set_tests_properties(backbone_${isa}_test PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=${isa})
endforeach()
