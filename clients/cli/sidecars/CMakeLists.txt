tagbank_library(sidecars SOURCES careful_write.cc sidecars.cc DEPS messages model rules xmp)
