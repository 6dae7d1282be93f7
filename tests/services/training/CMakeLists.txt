tagbank_test(text_model_test SOURCES text_model_test.cc DEPS reasoner scorer text_model)
