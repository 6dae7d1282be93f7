tagbank_test(reasoner_test SOURCES reasoner_test.cc DEPS reasoner_service)

add_executable(reasoner_bench EXCLUDE_FROM_ALL reasoner_bench.cc)
target_link_libraries(reasoner_bench PRIVATE reasoner)
