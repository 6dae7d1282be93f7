tagbank_test(dataset_test SOURCES dataset_test.cc DEPS dataset)
