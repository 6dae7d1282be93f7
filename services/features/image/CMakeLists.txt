tagbank_library(image_format SOURCES format.cc DEPS base)
