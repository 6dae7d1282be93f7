tagbank_test(common_test SOURCES base_test.cc model_test.cc rules_test.cc DEPS model rules)
tagbank_test(serving_test SOURCES serving_test.cc DEPS serving)
