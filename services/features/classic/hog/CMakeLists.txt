tagbank_library(hog
  SOURCES detector.cc hog.cc hog_bank.cc kernels.cc pyramid.cc release.cc
  DEPS image model product hwy::hwy opencv_core)
