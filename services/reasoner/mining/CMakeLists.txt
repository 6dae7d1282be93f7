tagbank_library(mining SOURCES associations.cc given_rules.cc refit.cc reliability.cc DEPS reasoner)
