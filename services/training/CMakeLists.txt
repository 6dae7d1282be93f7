set(default_model ${PROJECT_SOURCE_DIR}/models/default)

tagbank_library(text_head SOURCES ${PROJECT_SOURCE_DIR}/common/text_head.cc DEPS model)
tagbank_embed(text_head CalibrationFile ${default_model}/calibration.safetensors)

tagbank_library(text_model SOURCES text_model.cc vocabulary.cc DEPS rules text_head)
tagbank_embed(text_model DefaultVocabulary ${default_model}/vocabulary.yaml)
