tagbank_test(evaluation_test SOURCES evaluation_test.cc DEPS evaluation)
