tagbank_test(gateway_test
  SOURCES answer_metrics_test.cc answers_test.cc explain_test.cc
  DEPS explainer gateway_service http_front)
