# What is installed beside the program, and the Debian package of it all.
include(GNUInstallDirs)

# kubectl finds its plugins by this name.
file(CREATE_LINK muster ${PROJECT_BINARY_DIR}/kubectl-muster SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/kubectl-muster TYPE BIN)
install(DIRECTORY deploy examples DESTINATION ${CMAKE_INSTALL_DATADIR}/muster)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/muster)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/muster)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME muster)
set(CPACK_PACKAGE_CONTACT "Muster's maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Kubernetes scheduler for AI and batch work")
set(CPACK_PACKAGE_DESCRIPTION
  "Muster places a job whole or not at all, within its queue's quota and on the
tightest part of the network. It makes the same decisions in a simulator.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
include(CPack)
