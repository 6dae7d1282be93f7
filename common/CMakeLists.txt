tagbank_library(base
  SOURCES files.cc sha256.cc
  DEPS absl::check absl::cleanup absl::flat_hash_map absl::log absl::statusor absl::str_format
       absl::strings absl::synchronization OpenSSL::Crypto Threads::Threads)
