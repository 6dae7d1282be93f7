add_library(tagbank_client INTERFACE)
