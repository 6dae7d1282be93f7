tagbank_library(reasoner SOURCES model_reasoner.cc reasoner.cc rule_graph.cc DEPS model rules)
tagbank_library(reasoner_service SOURCES service.cc DEPS reasoner rpc)
