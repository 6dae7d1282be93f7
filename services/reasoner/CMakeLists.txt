tagbank_library(reasoner SOURCES cause.cc circuit.cc consistency.cc joint_model.cc model_reasoner.cc paper.cc
          potentials.cc reasoner.cc rule_graph.cc DEPS model rules)
tagbank_library(reasoner_service SOURCES service.cc DEPS reasoner messages serving)

add_subdirectory(mining)
