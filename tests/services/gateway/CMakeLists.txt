tagbank_test(explain_test SOURCES explain_test.cc DEPS explainer gateway_service)
