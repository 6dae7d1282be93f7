tagbank_library(plain_gist SOURCES plain_gist.cc DEPS image)
set_target_properties(plain_gist PROPERTIES EXCLUDE_FROM_ALL ON)

add_executable(gist_bench EXCLUDE_FROM_ALL gist_bench.cc)
target_link_libraries(gist_bench PRIVATE global_features plain_gist)
