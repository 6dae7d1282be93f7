add_library(vision_front INTERFACE)
