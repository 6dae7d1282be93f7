tagbank_library(ridge SOURCES ridge.cc weight_space.cc DEPS product)

add_subdirectory(sparse)
