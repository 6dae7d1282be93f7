add_library(completion INTERFACE)
