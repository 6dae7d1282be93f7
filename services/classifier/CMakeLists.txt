tagbank_library(scorer SOURCES scorer.cc DEPS model)
