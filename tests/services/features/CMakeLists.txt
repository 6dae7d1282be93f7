add_subdirectory(backbone)
add_subdirectory(hub)
add_subdirectory(image)

tagbank_test(bank_test SOURCES bank_test.cc DEPS bank)

add_subdirectory(classic)
