tagbank_test(backbone_test SOURCES int8_test.cc DEPS backbone)
# Without bfloat16, as on CPUs that have VNNI alone.
add_test(NAME backbone_vnni_test COMMAND backbone_test --gtest_filter=*Fused*)
set_tests_properties(backbone_vnni_test PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=AVX2_VNNI)
