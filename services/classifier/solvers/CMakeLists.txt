tagbank_library(ridge SOURCES ridge.cc DEPS product)

add_subdirectory(sparse)
