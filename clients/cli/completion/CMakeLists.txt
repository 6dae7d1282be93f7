tagbank_library(completion SOURCES completion.cc scripts.cc DEPS absl::strings CLI11::CLI11)
# As for the flags: CLI11 compiles several times faster this way.
tagbank_precompiled(completion O0)
