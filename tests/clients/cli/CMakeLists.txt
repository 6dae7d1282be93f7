tagbank_test(cli_test SOURCES cli_test.cc client_test.cc inspect_test.cc DEPS commands)
