tagbank_test(pipeline_test SOURCES pipeline_test.cc DEPS scorer trainer)
