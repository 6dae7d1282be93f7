tagbank_test(mining_test SOURCES mining_test.cc DEPS mining)
