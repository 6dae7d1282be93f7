add_subdirectory(backbone)
add_subdirectory(hub)
add_subdirectory(image)
