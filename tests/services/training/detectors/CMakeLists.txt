add_subdirectory(boxes)
add_subdirectory(regions)
