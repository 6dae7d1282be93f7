tagbank_library(scorer SOURCES scorer.cc DEPS model)
tagbank_library(explainer SOURCES explainer.cc DEPS messages scorer)
tagbank_library(classifier_service SOURCES service.cc DEPS explainer rpc typed_labels)

tagbank_library(typed_labels
  SOURCES ../../common/head_model.cc ../../common/typed_labels.cc
  DEPS messages text_head)

add_subdirectory(solvers)
