add_library(xmp INTERFACE)
