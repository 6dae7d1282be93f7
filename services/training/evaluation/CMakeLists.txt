tagbank_library(measures SOURCES measures.cc DEPS base Eigen3::Eigen)
