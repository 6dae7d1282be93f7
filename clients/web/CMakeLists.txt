add_library(web_page INTERFACE)
