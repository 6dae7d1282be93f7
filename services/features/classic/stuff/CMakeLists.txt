tagbank_library(stuff SOURCES cells.cc networks.cc stuff_bank.cc DEPS bank image product)
