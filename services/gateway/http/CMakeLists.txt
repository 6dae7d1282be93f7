add_library(http_front INTERFACE)
