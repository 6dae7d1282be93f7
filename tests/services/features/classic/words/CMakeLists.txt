add_executable(words_driver EXCLUDE_FROM_ALL driver.cc)
target_link_libraries(words_driver PRIVATE codebook examples)
add_dependencies(tests words_driver)
tagbank_test(words_test SOURCES words_test.cc DEPS codebook examples)
