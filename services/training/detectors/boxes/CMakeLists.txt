tagbank_library(box_detectors
  SOURCES boxed_image.cc detection.cc latent_svm.cc pyramid.cc train_hog.cc train_neural.cc
          window_svm.cc
  DEPS dataset hog image patch_filters)
