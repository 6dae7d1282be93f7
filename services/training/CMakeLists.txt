tagbank_library(text_model SOURCES text_model.cc vocabulary.cc DEPS rules text_head)
tagbank_embed(text_model DefaultVocabulary ${PROJECT_SOURCE_DIR}/models/default/vocabulary.yaml)

add_subdirectory(data)
add_subdirectory(evaluation)
add_subdirectory(examples)
add_subdirectory(extend)
add_subdirectory(pipeline)
add_subdirectory(walk)
