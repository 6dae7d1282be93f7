tagbank_library(measures SOURCES measures.cc DEPS base Eigen3::Eigen)

tagbank_library(evaluation
  SOURCES charts.cc evaluation.cc mistakes.cc predictions.cc report.cc similarity.cc summary.cc
  DEPS dataset examples html image measures opencv_imgcodecs reasoner scorer)
