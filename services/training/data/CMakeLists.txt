tagbank_library(dataset
  SOURCES builder.cc coco.cc csv.cc dataset.cc keywords.cc label_folders.cc label_table.cc
          layout.cc text.cc voc.cc yolo.cc
  DEPS model picture_walk rules xmp nlohmann_json::nlohmann_json pugixml::pugixml PkgConfig::glib)
