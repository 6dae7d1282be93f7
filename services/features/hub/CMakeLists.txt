tagbank_library(hub SOURCES hub.cc transfer.cc DEPS base CURL::libcurl)
