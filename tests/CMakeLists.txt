find_package(GTest CONFIG REQUIRED)
add_custom_target(tests)

add_library(test_support INTERFACE)
target_link_libraries(test_support INTERFACE base GTest::gmock)
target_compile_definitions(test_support INTERFACE TAGBANK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_subdirectory(common)
add_subdirectory(services/features)
add_subdirectory(services/classifier)
add_subdirectory(services/reasoner)
add_subdirectory(services/gateway)
add_subdirectory(services/training)
add_subdirectory(clients/cli)
