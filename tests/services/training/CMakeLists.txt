tagbank_test(text_model_test SOURCES text_model_test.cc DEPS reasoner scorer text_model)

add_subdirectory(data)
add_subdirectory(evaluation)
add_subdirectory(extend)
add_subdirectory(pipeline)
add_subdirectory(detectors)
