tagbank_library(scorer SOURCES scorer.cc DEPS model)
tagbank_library(classifier_service SOURCES service.cc DEPS rpc scorer)

add_subdirectory(solvers)
