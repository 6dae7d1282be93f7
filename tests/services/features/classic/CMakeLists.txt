add_subdirectory(global)
add_subdirectory(hog)
add_subdirectory(stuff)
add_subdirectory(words)
