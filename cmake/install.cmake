# What `cmake --install` puts where, as the components client and program. See docs/install.md.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

foreach(component client program)
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/licenses/tagbank COMPONENT ${component})
endforeach()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME client)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tagbank)
install(TARGETS tagbank_client EXPORT tagbank-targets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY clients/cpp/tagbank proto/tagbank ${PROJECT_BINARY_DIR}/proto/tagbank
  TYPE INCLUDE FILES_MATCHING PATTERN *.h PATTERN *.proto)
install(EXPORT tagbank-targets NAMESPACE tagbank:: DESTINATION ${package_folder})
write_basic_package_version_file(tagbank-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/tagbank-config.cmake ${PROJECT_BINARY_DIR}/tagbank-config-version.cmake
  DESTINATION ${package_folder})

if(NOT TAGBANK_PROGRAM)
  return()
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
# The installed program goes on using the libraries that it was linked with. The link path alone
# would miss those inside the checkout, such as .env/build.
set_property(TARGET tagbank APPEND PROPERTY INSTALL_RPATH $<TARGET_FILE_DIR:gRPC::grpc++>)
set_property(TARGET tagbank PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tagbank)

function(tagbank_install_completion shell folder name)
  set(script ${PROJECT_BINARY_DIR}/${name})
  install(CODE "execute_process(COMMAND [[$<TARGET_FILE:tagbank>]] completion ${shell}
                                OUTPUT_FILE [[${script}]] COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
endfunction()
tagbank_install_completion(bash bash-completion/completions tagbank)
tagbank_install_completion(fish fish/vendor_completions.d tagbank.fish)
tagbank_install_completion(zsh zsh/site-functions _tagbank)
