tagbank_library(ridge SOURCES ridge.cc weight_space.cc DEPS product)
tagbank_library(kernel_svm
  SOURCES dual_svm.cc gram.cc kernel_svm.cc smart_sampling.cc
  DEPS product)

add_subdirectory(sparse)
