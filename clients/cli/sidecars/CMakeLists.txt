add_library(sidecars INTERFACE)
