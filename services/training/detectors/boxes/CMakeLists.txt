tagbank_library(scorecard SOURCES scorecard.cc DEPS base)
tagbank_library(patch_filters SOURCES ../patch_filters.cc DEPS examples measures scorecard)

tagbank_library(box_detectors
  SOURCES boxed_image.cc detection.cc latent_svm.cc pyramid.cc train_hog.cc train_neural.cc
          window_svm.cc
  DEPS dataset hog image patch_filters)
