tagbank_library(dataset
  SOURCES builder.cc csv.cc dataset.cc label_folders.cc label_table.cc layout.cc text.cc
  DEPS model picture_walk rules nlohmann_json::nlohmann_json pugixml::pugixml PkgConfig::glib)
