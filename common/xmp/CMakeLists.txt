pkg_check_modules(expat REQUIRED IMPORTED_TARGET expat)

tagbank_library(xmp
  SOURCES embedded.cc keywords.cc packet.cc sidecar_files.cc
  DEPS base model pugixml::pugixml)
target_link_libraries(xmp PRIVATE PkgConfig::expat)
