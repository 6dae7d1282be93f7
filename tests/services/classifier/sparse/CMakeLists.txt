add_executable(sparse_driver EXCLUDE_FROM_ALL sparse_driver.cc)
target_link_libraries(sparse_driver PRIVATE sparse)
add_dependencies(tests sparse_driver)

tagbank_test(sparse_test SOURCES sparse_test.cc DEPS sparse)
