tagbank_library(global_features
  SOURCES fourier.cc gist.cc sharpness.cc
  DEPS image product hwy::hwy)
