tagbank_test(hog_test SOURCES hog_test.cc DEPS hog)
