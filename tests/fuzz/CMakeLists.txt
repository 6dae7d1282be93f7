tagbank_test(feature_cache_test SOURCES feature_cache_test.cc DEPS examples opencv_imgcodecs)
tagbank_test(findings_test SOURCES findings_test.cc DEPS classic scorer)
tagbank_test(threads_test SOURCES threads_test.cc DEPS model serving)

# No target of the normal build needs these. They are in its compile database for clang-tidy.
add_executable(planted EXCLUDE_FROM_ALL planted.cc)
target_link_libraries(planted PRIVATE base)

add_executable(fuzz EXCLUDE_FROM_ALL fuzz.cc)
target_link_libraries(fuzz PRIVATE test_support classic dataset reasoner scorer text_model)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

add_library(tsan_mutex OBJECT EXCLUDE_FROM_ALL tsan_mutex.cc)
target_link_libraries(tsan_mutex PRIVATE tagbank_settings absl::synchronization)
if(TAGBANK_SANITIZE STREQUAL "thread")
  target_sources(base INTERFACE $<TARGET_OBJECTS:tsan_mutex>)
endif()
