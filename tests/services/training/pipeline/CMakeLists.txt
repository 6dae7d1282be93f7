tagbank_test(pipeline_test SOURCES chi2_test.cc pipeline_test.cc DEPS scorer trainer)
