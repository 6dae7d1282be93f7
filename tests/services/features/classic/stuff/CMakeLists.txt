tagbank_test(stuff_test SOURCES stuff_test.cc DEPS stuff)

# The networks' product picks its instructions at run time.
foreach(isa SSE41 AVX2)
  add_test(NAME stuff_test_${isa} COMMAND stuff_test)
  set_tests_properties(stuff_test_${isa} PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=${isa})
endforeach()
