tagbank_test(extend_test SOURCES extend_test.cc DEPS extend)
