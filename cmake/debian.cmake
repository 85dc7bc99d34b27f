# Debian's packages, made by CPack from the components of install.cmake.

file(STRINGS src/base/version.h version REGEX "define BERTH_VERSION")
string(REGEX MATCH "[0-9.]+" CPACK_PACKAGE_VERSION "${version}")

# Only a package can own files outside its prefix.
install(DIRECTORY packaging/etc/ DESTINATION /etc COMPONENT system EXCLUDE_FROM_ALL)
install(TARGETS pam_berth LIBRARY DESTINATION lib/${CMAKE_LIBRARY_ARCHITECTURE}/security
        COMPONENT system EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Berth maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "workload manager for Linux clusters")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_COMPRESSION_TYPE none)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_zsh.cmake)
set(CPACK_POST_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_size.cmake)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL berth system commands)
set(CPACK_COMPONENT_BERTH_GROUP main)
set(CPACK_COMPONENT_SYSTEM_GROUP main)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME berth)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "The server, the agent and every command. The PBS and Slurm names are in
/usr/lib/berth/bin, so this package can stand beside either system.")
set(CPACK_DEBIAN_MAIN_PACKAGE_SHLIBDEPS ON)
# The two libraries are loaded when they are first needed, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "adduser, libical3, libpq5, python3")
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS "logrotate")
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "berth-commands, default-mta | mail-transport-agent")
file(GLOB CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA packaging/debian/*)

set(CPACK_DEBIAN_COMMANDS_PACKAGE_NAME berth-commands)
set(CPACK_DEBIAN_COMMANDS_DESCRIPTION "Puts Berth's qsub, sbatch and the rest on every user's PATH, with their
manual pages and completion.")
set(CPACK_DEBIAN_COMMANDS_PACKAGE_DEPENDS "berth (= ${CPACK_PACKAGE_VERSION})")
string(JOIN ", " CPACK_DEBIAN_COMMANDS_PACKAGE_CONFLICTS
  slurm-client slurm-wlm-torque slurm-wlm-emulator slurm-smd-client slurm-smd-torque sinfo
  gridengine-client torque-client openpbs-client openpbs-execution openpbs-server)
include(CPack)
