# -DTAGBANK_SANITIZE=address (ASan, UBSan and libFuzzer's coverage) or thread, with clang.
# scripts/sanitize.sh configures both. The libraries we link stay as GCC built them, uninstrumented.
if(NOT TAGBANK_SANITIZE)
  return()
endif()

set(CMAKE_CXX_FLAGS_RELEASE "-O0 -gline-tables-only -DNDEBUG")
set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON) # Files get flags of their own below.
add_compile_options(
  -fno-omit-frame-pointer
  -w # Warnings are the business of the normal build.
  -fclang-abi-compat=17 # Later versions mangle abseil's templates otherwise than GCC does.
)
# Under a sanitizer abseil's hash tables would grow fields that the libraries' tables lack.
add_compile_definitions(NDEBUG_SANITIZER _GLIBCXX_ASSERTIONS)
# LibRaw asks for OpenMP, and clang would link its own beside the one that the libraries use.
add_link_options(-fopenmp=libgomp)

if(TAGBANK_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(TAGBANK_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "TAGBANK_SANITIZE is address or thread, not '${TAGBANK_SANITIZE}'")
endif()
add_compile_options(${sanitizers})
add_link_options(${sanitizers})

# Instrumented code is slow to optimise, so only the number crunching is. Coverage counters slow
# inner loops, so only the parsers have them.
set(number_crunching "^services/(features/(backbone|classic|image)|classifier/solvers|\
training/detectors|reasoner/mining)/|^common/(product|weight_rows)")
set(parsers "^(common|services/training/data)/|^services/reasoner/[a-z_]+.cc|\
/(bag_of_words|bank|checkpoint|detector|hog_bank|networks|release|stuff_bank|vocabulary).cc")

function(tagbank_tune_sanitized_sources directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory})
      cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
      set(options)
      if(path MATCHES "${number_crunching}")
        list(APPEND options -O1)
      endif()
      if(TAGBANK_SANITIZE STREQUAL "address" AND path MATCHES "${parsers}")
        list(APPEND options -fsanitize=fuzzer-no-link)
      endif()
      set_property(SOURCE ${source} DIRECTORY ${directory} APPEND PROPERTY COMPILE_OPTIONS ${options})
    endforeach()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    tagbank_tune_sanitized_sources(${child})
  endforeach()
endfunction()
cmake_language(DEFER CALL tagbank_tune_sanitized_sources ${PROJECT_SOURCE_DIR})
