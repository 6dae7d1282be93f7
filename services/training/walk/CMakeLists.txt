tagbank_library(picture_walk SOURCES picture_walk.cc DEPS absl::flat_hash_set base image_format)
