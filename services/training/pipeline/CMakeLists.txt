tagbank_library(feature_set SOURCES feature_set.cc DEPS extractor text_model)
tagbank_library(trainer
  SOURCES block.cc folds.cc fusion.cc rule_learning.cc trainer.cc usable.cc
  DEPS examples feature_set kernel_svm measures mining ridge sparse)
