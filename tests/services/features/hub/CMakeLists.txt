tagbank_test(hub_test SOURCES hub_test.cc DEPS hub)
