tagbank_library(scorer SOURCES scorer.cc DEPS model)
tagbank_library(explainer SOURCES explainer.cc heat_map.cc DEPS messages scorer text_head)
tagbank_library(classifier_service SOURCES service.cc DEPS explainer messages serving typed_labels)

add_subdirectory(solvers)
