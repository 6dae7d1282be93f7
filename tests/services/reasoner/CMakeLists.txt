tagbank_test(reasoner_test SOURCES brute_force_test.cc reasoner_test.cc DEPS reasoner)
tagbank_test(reasoner_service_test SOURCES service_test.cc DEPS reasoner_service)

add_executable(reasoner_bench EXCLUDE_FROM_ALL reasoner_bench.cc)
target_link_libraries(reasoner_bench PRIVATE reasoner text_model)

add_subdirectory(mining)
