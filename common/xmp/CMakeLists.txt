tagbank_library(xmp
  SOURCES embedded.cc keywords.cc packet.cc sidecar_files.cc
  DEPS base model pugixml::pugixml)
