tagbank_library(extend
  SOURCES few_shot.cc few_shot_head.cc merge.cc shortlist.cc
  DEPS examples product reasoner scorer)
tagbank_embed(extend FewShotFile ${PROJECT_SOURCE_DIR}/models/few_shot.safetensors)
