tagbank_library(sparse
  SOURCES design.cc kernels.cc log_loss.cc quadratic_model.cc solver.cc sparse_fit.cc
  DEPS product hwy::hwy)
