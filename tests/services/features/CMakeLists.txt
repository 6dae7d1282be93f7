add_subdirectory(backbone)
add_subdirectory(hub)
add_subdirectory(image)

tagbank_test(bank_test SOURCES bank_test.cc DEPS bank)
tagbank_test(scheduler_test SOURCES scheduler_test.cc DEPS scheduler)

add_subdirectory(classic)
